"""What is refused, or warned of, before any figure is given."""

import re
import shlex
from typing import NamedTuple

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import is_strict, listing, plural, shorten, warn
from evalgraph.ids.resolve import OUTSIDE
from evalgraph.ingest.audit import Audit
from evalgraph.ingest.doubts.study import Doubts
from evalgraph.protocol import GOLD_RULES, Protocol
from evalgraph.questions import Question, QuestionError
from evalgraph.scoring.failures import Failures
from evalgraph.scoring.places import places_of
from evalgraph.scoring.selection import selections
from evalgraph.scoring.setup import Setup
from evalgraph.scoring.spanless import Spanless
from evalgraph.store.catalog import Entry, why_lacking
from evalgraph.store.contents import Contents
from evalgraph.store.study import Study

_PART = re.compile(r"(?i)(^|[^a-z])((part|shard|chunk|batch)[-_ ]?\d+|train|dev|val(id)?|test)($|[^a-z])")


class Caveats(NamedTuple):
    warnings: list[str]
    remarks: list[str]  # They were printed when the sources were added, so only the report repeats them.


def _named(study: Study, role: str, names: tuple[str, ...], option: str) -> tuple[Entry, ...]:
    held = study.catalog.of(role)
    for name in names:
        if not any(entry.is_called(name) for entry in held):
            choices = [*dict.fromkeys(entry.competitor for entry in held), *(GOLD_RULES if role == "expert" else ())]
            raise InputError(f"{option} {name!r} names no {role}; the choices are {listing(choices, 30)}.")
    return tuple(entry for entry in held if not names or any(map(entry.is_called, names)))


def chosen_sources(study: Study, protocol: Protocol) -> tuple[tuple[Entry, ...], tuple[Entry, ...]]:
    """Return the experts who make the gold, and the algorithms to judge."""
    if not study.catalog.of("expert"):
        raise InputError("The store holds no expert to judge by; add one with `evalgraph add expert FILE`.")
    experts = _named(study, "expert", () if protocol.gold in GOLD_RULES else (protocol.gold,), "--gold")
    if protocol.skipped != "count" and not study.catalog.of("algorithm"):
        raise InputError(f"--skipped {protocol.skipped} goes by the algorithms' texts, and there is no algorithm.")
    for option, cuts in (("--threshold", protocol.threshold), ("--top", protocol.top)):
        _named(study, "algorithm", tuple(dict(cuts.named)), option)
    return experts, _named(study, "algorithm", protocol.algorithms, "--algorithm")


def _refuse_unknown(study: Study, source: Entry) -> None:
    if source.sizes["unknownConcepts"]:
        example = study.table(source, "ids").filter(pl.col("status").is_in(OUTSIDE))["written"][0]
        raise InputError(
            f"{source.name} has {plural(source.sizes['unknownConcepts'], 'concept')} outside the thesaurus, "
            f"such as {shorten(example)}; correct that, or use --unknown count or ignore."
        )


def _refuse_threshold_on_distances(study: Study, entry: Entry, limit: float) -> None:
    is_negated = entry.reading.lower_is_better
    if is_negated and limit > 0 and not (study.table(entry, "annotations")["score"] > 0).any():
        raise InputError(
            f"The scores of {entry.name} are its distances, negated; to keep those up to {limit:g}, give "
            f"--threshold {shlex.quote(f'{entry.competitor}=-{limit:g}')}."
        )


def _uncut(study: Study, setup: Setup) -> str | None:
    thresholded = [entry for entry in setup.algorithms if setup.cut_of(entry).threshold is not None]
    for entry in thresholded:
        _refuse_threshold_on_distances(study, entry, setup.cut_of(entry).threshold or 0)
    scores = ((entry, study.table(entry, "annotations")["score"]) for entry in thresholded)
    lacking = [entry for entry, score in scores if score.len() and not score.count()]
    unscored, named = [entry.name for entry in lacking], dict(setup.protocol.threshold.named)
    if lacking and (lacking == thresholded or any(any(map(entry.is_called, named)) for entry in lacking)):
        raise InputError(f"--threshold needs scores, and there are none in {listing(unscored)}; cut by --top.")
    return f"--threshold cuts nothing from {listing(unscored)}, for lack of scores." if unscored else None


def _thinly_covered(study: Study, setup: Setup, audit: Audit) -> str | None:
    if not setup.algorithms or setup.protocol.skipped != "count":
        return None
    covered = pl.concat(study.table(entry, "texts")["text"] for entry in setup.algorithms)
    is_covered = audit.scored_texts["text"].is_in(covered.implode())
    if 2 * is_covered.sum() >= is_covered.len():
        return None
    return (
        f"The algorithms together cover {is_covered.sum():,} of {plural(is_covered.len(), 'text')} with "
        "gold, and the rest count as missed; to leave those out, use --skipped ignore."
    )


def _refuse_parts_of_one_run(study: Study, setup: Setup) -> None:
    """Raise if a glob has made an algorithm of each shard, split or text's file. Each would miss the others' texts."""
    texts = {entry.name: study.table(entry, "texts")["id"] for entry in setup.algorithms}
    parts = [name for name, own in texts.items() if _PART.search(name) or (own.len() == 1 and own[0] == name)]
    if len(parts) > 1 and pl.concat(texts[name] for name in parts).is_unique().all():
        raise InputError(
            f"{listing(parts, 3)} have no text in common, and look like parts of one run; give their folder as one "
            "algorithm or, to score one on its own texts, give --algorithm NAME --skipped ignore."
        )


def _without_namespaces(study: Study, setup: Setup) -> str | None:
    entry = study.catalog.thesaurus
    return (
        why_lacking("part_of links or namespaces", [entry]) if entry and setup.protocol.rules.namespaces_apart else None
    )


def _refuse_what_needs_mentions(study: Study, setup: Setup) -> None:
    """GERBIL's figure for whole texts rests on things that a text's set of concepts no longer shows."""
    is_scored = setup.protocol.tuned_cut and any(study.table(one, "rows")["score"].count() for one in setup.algorithms)
    for source in setup.sources:
        linked = study.table(source, "links")["span"] if source.sizes.get("spans") else pl.Series(dtype=pl.String)
        has_unlinked = linked.n_unique() < source.sizes.get("spans", 0) or "nil" in study.table(source, "ids")["status"]
        if linked.is_duplicated().any() or (is_scored and has_unlinked):
            raise InputError(
                f"{source.name} has mentions with several ids or none, so --convention {setup.protocol.convention} "
                "cannot give that tool's figure by text; give --level mention, link or span."
            )


def _refuse_unobeyed(study: Study, setup: Setup) -> None:
    protocol, experts = setup.protocol, setup.experts
    if protocol.rules.is_about_mentions and not protocol.is_at_level_of(protocol.rules):
        _refuse_what_needs_mentions(study, setup)
    if protocol.judged and not study.catalog.of("judgements"):
        raise InputError(
            "--judged needs judgements; write a sheet with `evalgraph review`, then `add judgements` or, for `run` "
            "and a study file, name it as `judgements`."
        )
    if protocol.min_grade is not None:
        if why := why_lacking("grades", experts):
            raise InputError(why)
        if not any(expert.sizes.get("graded") for expert in experts):
            raise InputError(
                "--min-grade needs grades, and no expert gives any; see `evalgraph inspect`, or --field grade=NAME."
            )


def _questions(
    study: Study, protocol: Protocol, experts: tuple[Entry, ...], algorithms: tuple[Entry, ...]
) -> list[Question]:
    return [one for kind in (Failures, Spanless) for one in kind(study, protocol, experts, algorithms).questions()]


def doubts_about(study: Study, setup: Setup, audit: Audit) -> Caveats:
    """Refuse what would give meaningless figures, and return what is to be said about the rest."""
    sources, places = setup.sources, places_of(study, setup)
    places.require(sources)
    _refuse_unobeyed(study, setup)
    doubts = Doubts(audit, setup.protocol, setup.files.targets).about(list(sources))
    if stops := [doubt for doubt in doubts if doubt.stops]:
        raise InputError("\n".join(doubt.message for doubt in stops if doubt.source == stops[0].source))
    _refuse_parts_of_one_run(study, setup)
    if questions := _questions(study, setup.protocol, setup.experts, setup.algorithms):
        raise QuestionError(questions)
    for source in sources if setup.protocol.unknown == "error" else ():
        _refuse_unknown(study, source)
    others = _uncut(study, setup), _thinly_covered(study, setup, audit), _without_namespaces(study, setup)
    messages = [doubt for source in sources for doubt in source.reading.doubts]
    return Caveats([*messages, *filter(None, (*places.warnings(), *others))], [doubt.message for doubt in doubts])


def questions_of_scoring(study: Study, protocol: Protocol) -> list[Question]:
    """Return what scoring would ask. A study that cannot be scored at all raises no question here."""
    try:
        return _questions(study, protocol, *chosen_sources(study, protocol))
    except InputError:
        return []


def refuse_unscorable(contents: Contents, protocol: Protocol) -> None:
    """Run the checks that need only the tables, so that a refused study is never uploaded to a server."""
    experts, algorithms = chosen_sources(study := Study(contents), protocol)
    setup = Setup(protocol, experts, algorithms)
    left_out = selections(study, protocol, setup.sources).left_out
    for message in doubts_about(study, setup, Audit(study, list(experts), left_out)).warnings:
        if is_strict():
            warn(message)
