"""How the figures were made: in a line for comparing, and in a paragraph for a paper."""

import json
import re

from evalgraph import __version__
from evalgraph.feedback import listing, plural
from evalgraph.measures.declaration import Measure
from evalgraph.measures.resampling import RESAMPLES
from evalgraph.scoring.scored_study import ScoredStudy
from evalgraph.store.catalog import Entry
from evalgraph.store.results import digest, resting_on

_GOLD = {
    "union": "any of {} experts chose",
    "majority": "most of the experts who covered a text chose, out of {}",
    "all": "all the experts who covered a text chose, out of {}",
}


def _content(entry: Entry) -> str:
    """Return a checksum of the entry's content, which does not depend on its name."""
    if entry.role != "thesaurus":
        return entry.checksum
    return digest([sorted(sha for _, sha in entry.files), entry.sizes["concepts"], entry.reading.parent_relations])


def signature(scored: ScoredStudy) -> str:
    """Return the version, protocol and a checksum of gold and thesaurus. Equal signatures mean comparable figures."""
    settings = scored.key.settings
    data = digest(sorted(map(_content, resting_on(scored.study.catalog, settings, scored.key.rivals))))[:8]
    parts = {"evalgraph": __version__, **json.loads(settings), **scored.protocol.settings(",")}
    # Two files of one name may differ, so a file is told by its checksum.
    parts |= {name: value for name, value in json.loads(settings).items() if name in ("roll-up", "exclude")}
    parts["data"] = data
    if scored.setup.judges and not scored.protocol.judged:  # the graded measures use judgements even without --judged
        parts["judgements"] = digest(sorted(map(_content, scored.setup.judges)))[:8]
    return "|".join(f"{name}:{value}" for name, value in parts.items())


def measure_words(measure: Measure) -> str:
    return re.sub(r"(?<![\w_])f(?=\d)", "F", str(measure))


def as_heading(words: str) -> str:
    """Capitalise a measure's words, unless they begin with a name that is only right as it is spelt."""
    return words if re.match(r"nDCG|[a-z0-9]+_", words) else words[0].upper() + words[1:]


def _fitting(rules: tuple[str, ...]) -> str:
    return "with " + listing((rule.replace("!=", " other than ", 1).replace("=", " ", 1) for rule in rules), 99)


def regrouping_in_words(scored: ScoredStudy) -> list[str]:
    """Return what --roll-up and --exclude did, in words that need no knowledge of them."""
    (listed, excluded), sentences = vars(scored.setup.files).values(), []
    if excluded is not None:
        sentences.append(f"A list of {plural(excluded.height, 'concept')} was dropped from the predictions.")
    if depth := scored.protocol.depth:
        sentences.append(f"On both sides, each concept deeper than level {depth} counted as its ancestors there.")
    elif listed is not None and "target" in listed.columns:
        targets = plural(listed["target"].n_unique(), "target")
        sentences.append(f"On both sides, each concept counted as what a crosswalk to {targets} maps it to.")
    elif listed is not None:
        sentences.append(
            f"On both sides, each concept counted as its nearest ancestors in a list of {listed.height:,}."
        )
    return [*sentences, *filter(None, [scored.roll_up_in_words])]


def _data(scored: ScoredStudy) -> list[str]:
    protocol, gold, experts = scored.protocol, scored.gold, scored.setup.experts
    which = f" {_fitting(protocol.where)}" * bool(protocol.where)
    who = _GOLD[protocol.gold].format(len(experts)) if len(experts) > 1 else "one expert chose"
    grade = f", with a grade of at least {protocol.min_grade:g}" if protocol.min_grade else ""
    judged = f", corrected by {plural(scored.study.judged.height, 'later judgement')}" * protocol.judged
    sentences = [
        f"We evaluated {plural(len(scored.repeats), 'algorithm')} on {plural(gold.text_count, 'text')}{which}, "
        f"with evalgraph {__version__}.",
        f"The gold is what {who}{grade}{judged}: {plural(gold.size, scored.level.words.noun)}.",
    ]
    if thesaurus := scored.stored.catalog.thesaurus:
        version = thesaurus.reading.version
        about = [thesaurus.name] * (thesaurus.name.lower() != "thesaurus") + [f"version {version}"] * bool(version)
        named = f" ({', '.join(about)})" * bool(about)
        outside = "were left out" if protocol.unknown == "ignore" else "counted like any other"
        unknown = protocol.level.words.unknown_ids.format(outside) * (not protocol.within)
        sentences.append(f"The thesaurus{named} has {plural(thesaurus.sizes['concepts'], 'concept')}{unknown}.")
    sentences += regrouping_in_words(scored)
    if protocol.within:
        sentences.append(f"Only {listing(protocol.within, 99)} and the concepts below were kept, on both sides.")
    if protocol.root:
        sentences.append(f"The hierarchy was cut off at {listing(protocol.root, 99)}.")
    sentences += ["Propensities came from the training annotations."] * (protocol.training is not None)
    sentences += ["The concepts' information weights came from a table."] * (protocol.information is not None)
    if protocol.concept_count:
        sentences.append(f"True negatives were counted among {plural(protocol.concept_count, 'concept')}.")
    return sentences


def matching_in_brief(scored: ScoredStudy) -> str:
    """Return a few words on what a prediction is chosen from, or how it has to match."""
    protocol, concepts = scored.protocol, scored.gold.concept_count
    size = plural(concepts, "concept") if concepts else "no thesaurus"
    match = f"spans within {plural(protocol.slack, 'character')}" if protocol.slack else f"{protocol.match} match"
    return protocol.level.words.in_brief.format(thesaurus=size, level=protocol.level, match=match)


def _matching(scored: ScoredStudy) -> list[str]:
    protocol, words = scored.protocol, scored.level.words
    how = f"whose ends differ by at most {plural(protocol.slack or 0, 'character')} in sum"
    paired = f"Spans {how if protocol.slack else 'that share a character'} were paired one to one."
    sentences = [words.method, *([paired] if protocol.pairs_spans else words.exact_match)]
    sentences += ["A mention with several ids was right if the two sides shared one."] * protocol.merges_ids
    if protocol.counts_unlinked:
        sentences.append("For a mention without a concept, NIL counted as its concept.")
    else:
        unlinked, mentions = scored.unlinked
        left_out = f"Mentions without a concept were left out ({unlinked:,} of {mentions:,} in the gold)."
        sentences += [left_out] * bool(unlinked or protocol.level.has_links)
    sentences += ["Texts that no algorithm covered were left out."] * (protocol.skipped == "ignore")
    if protocol.skipped == "shared":
        sentences.append("Only the texts that every algorithm covered were scored.")
    else:
        sentences.append("Where an algorithm said nothing of a text, its gold counted as missed.")
    sentences += filter(None, [scored.gaps_in_words])
    if protocol.convention:
        sentences.append(f"Following the convention of {protocol.convention}, {protocol.rules.changes}.")
    return sentences


def cuts_in_words(scored: ScoredStudy) -> list[str]:
    protocol, sentences = scored.protocol, []
    place = scored.level.place
    rules = (
        (protocol.threshold, "Predictions with a score below {} were dropped", "the threshold"),
        (protocol.top, f"Only the first {{}} on each {place} were kept", f"the number kept on each {place}"),
    )
    for cuts, general, noun in rules:
        own = listing((f"{value} for {name}" for name, value in cuts.named), 99)
        if cuts.general is not None:
            sentences.append(general.format(cuts.general) + f", except that {noun} was {own}" * bool(own) + ".")
        elif own:
            sentences.append(f"By hand, {noun} was set to {own}.")
    if protocol.tune_on:
        tuned = [one.name for one in scored.algorithms if one.name in scored.setup.tuned]
        who = "each algorithm" + scored.repeats.words(" and repeat")
        who = who if len(tuned) == len(scored.algorithms) else listing(tuned, 99) or "no algorithm"
        sentences.append(
            f"For {who}, {rules[protocol.tune == 'top'][2]} was tuned for micro F1 on the "
            f"{plural(scored.tuning_texts, 'text')} {_fitting(protocol.tune_on)}, which count in no figure."
        )
    return sentences


def _statistics(scored: ScoredStudy, measure: Measure, seed: int) -> list[str]:
    sentences = [f"Algorithms are ranked by {measure_words(measure)}."]
    counts = sorted({len(own) for own in scored.repeats.values()} - {1})
    if counts:
        how_many = " to ".join(map(str, dict.fromkeys((counts[0], counts[-1]))))
        sentences.append(f"An algorithm with repeats ({how_many} runs) has their mean and sample standard deviation.")
    estimates = [measure.of(run) for run in scored.runs().values()]
    has_test = scored.gold.text_count > 1 and any(one.combine for one in estimates)
    if not (has_test or (scored.gold.text_count > 1 and any(one.weighted for one in estimates))):
        return [*sentences, "This figure has no interval and no test."]
    sentences.append(
        f"The 95% intervals are expanded percentile intervals from {RESAMPLES:,} bootstrap resamples of the texts "
        f"(seed {seed}){', widened by the variance between repeats' * bool(counts)}."
    )
    if len(scored.repeats) > 1:
        test = "Differences were tested at the 5% level by paired randomisation over the texts"
        test += " and, where repeats differ, also by Welch's test over texts and repeats" * bool(counts)
        sentences.append(
            f"{test}, with Holm's correction over all pairs." if has_test else "Differences were not tested."
        )
    return sentences


def methods(scored: ScoredStudy, measure: Measure, seed: int) -> str:
    return " ".join([*_data(scored), *_matching(scored), *cuts_in_words(scored), *_statistics(scored, measure, seed)])
