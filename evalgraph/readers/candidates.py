"""A linker may give each mention several ranked candidates. For a text, all may count, or only the best."""

from dataclasses import replace

import polars as pl

from evalgraph.feedback import plural
from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import Answer, Need, ask
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import Decision
from evalgraph.readers.fields.model import MENTION, Nesting, UnfitOptionError
from evalgraph.readers.rows import TEXT_OF_A_RUN, Annotations
from evalgraph.readers.tables.header import fold

CANDIDATE = "#candidate"
_BEST, _ALL = "best", "*"
_OF_A_MENTION = {*names.ROLE_NAMES["start"], *names.ROLE_NAMES["words"]} - {"text"}


def level_of_mentions(decision: Decision) -> Nesting | None:
    """Return the level whose items are mentions that each list their concepts, if there is one."""
    roles, concept = decision.roles, decision.roles["concept"]
    if (above := concept.level.parent) is None or concept.level is roles["text"].level:
        return None
    own = [roles[role] for role in ("start", "span", "words") if role in roles]
    # A record that names its text gives no role to its offsets, since they may be those of the text.
    own += (one for one in decision.without_role if one.level is above and one.last.bare in _OF_A_MENTION)
    own = [one for one in own if not names.is_list_of_pieces(one.name.rpartition(".")[0])]  # Sentences have spans too.
    if holding := next((one.level for one in own if one.level in above.chain), None):
        return holding
    lists = concept.path if concept.is_key else concept.path[:-1]
    is_in_mentions = above is not roles["text"].level and (own or any(map(names.is_list_name, lists[-2:-1])))
    return above if is_in_mentions or "candidates" in lists[-1:] else None


def wants_best(options: ReadingOptions) -> bool:
    return options.kept_of(CANDIDATE, _BEST) == _BEST


def mentions_of(found: Annotations) -> pl.Series:
    """Number each row's mention by the list that it stands in, its span and its words. Other rows get null."""
    listed = found.more[MENTION] if MENTION in found.more.columns else None
    if listed is None and not (found.rows["start"].count() or found.rows["words"].count()):
        return pl.repeat(None, found.rows.height, dtype=pl.Int64, eager=True).alias("mention")
    rows = found.rows.with_columns(listed=listed).with_columns(file=pl.when(pl.col("listed") >= 0).then("file"))
    is_mention = pl.any_horizontal(pl.col("listed", "start", "words").is_not_null())
    place = pl.struct(*TEXT_OF_A_RUN, "file", "listed", "start", "end", "fragments", "words")
    return rows.with_row_index().select(mention=pl.when(is_mention).then(pl.col("index").min().over(place))).to_series()


def _have_own_scores(found: Annotations, mentions: pl.Series) -> bool:
    """Return False if a mention's rows all have one score, which may then be the mention's."""
    rows = found.rows.select("score", mentions).drop_nulls()
    return rows.n_unique() > rows["mention"].n_unique()


def _is_best(found: Annotations, mentions: pl.Series) -> pl.Series:
    """Return which rows are their mention's best, or no candidates at all. Ranks or the rows' order do for scores."""
    is_candidate = pl.any_horizontal(pl.col("concept", "score").is_not_null()) & pl.col("mention").is_not_null()
    rows = found.rows.select("concept", "score", mentions).with_columns(pl.when(is_candidate).then("mention"))
    is_top = pl.col("score").eq_missing(pl.col("score").max().over("mention"))
    is_first = pl.col("concept").eq_missing(pl.col("concept").filter(is_top).first().over("mention"))
    # A composite mention has several ids with one score, so only a rank breaks such a tie.
    keeps_ties = _have_own_scores(found, mentions) and found.reading.field("rank") is None
    return rows.select(~is_candidate | (is_top & (is_first | keeps_ties))).to_series()


def _ask_which_count(found: Annotations) -> None:
    if MENTION not in found.more.columns:
        return
    mentions, reading = mentions_of(found), found.reading
    # Several ids with no order are a composite mention's, unless their list is called candidates.
    if not (
        _have_own_scores(found, mentions) or reading.field("rank") or "candidate" in fold(reading.field("concept"))
    ):
        return
    rows = found.rows.with_columns(mentions, is_best=_is_best(found, mentions)).drop_nulls(["concept", "mention"])
    count, with_rivals = rows["mention"].n_unique(), rows.filter(~pl.col("is_best"))["mention"].n_unique()
    # Where each text is one mention, --top says the same.
    if with_rivals and count > rows.n_unique(TEXT_OF_A_RUN):
        answers = [
            Answer.of(f"only the best: {plural(int(rows['is_best'].sum()), 'row')}", keep=f"{CANDIDATE}={_BEST}"),
            Answer.of(f"all: {plural(rows.height, 'row')}", keep=f"{CANDIDATE}={_ALL}"),
        ]
        text = f"there are several candidates for {with_rivals:,} of {plural(count, 'mention')}."
        # At the levels of mentions, --top and the ranking measures choose among the candidates.
        only_for: Need | None = "whole texts" if rows["start"].count() else None
        ask(f"{text} Which count among a text's concepts?", answers, only_for=only_for)


def with_chosen_candidates(found: Annotations, options: ReadingOptions, role: str, label: str) -> Annotations:
    """Obey --keep, or else ask. The scores must already be such that a higher one is better."""
    if (written := next(iter(options.rules_on(CANDIDATE)), None)) is None:
        if role == "algorithm":
            _ask_which_count(found)
        return found

    def unfit(why: str) -> UnfitOptionError:
        return UnfitOptionError(f"{label}: --keep {written!r} does not apply, since {why}.", "keep", written)

    if role == "expert":
        raise unfit("all of an expert's concepts count")
    if wants_best(options):
        mentions, concepts = mentions_of(found), found.rows["concept"]
        if concepts.count() and not mentions.count():
            raise unfit("nothing in it shows its mentions; name them with --field words=NAME, or cut by --top")
        if not _have_own_scores(found, mentions) and concepts.str.contains(values.SEVERAL_IDS).any():
            raise unfit("it has several ids in a cell, and no score for each; give each id a row")
        found = found.only(_is_best(found, mentions))
    return replace(found, reading=replace(found.reading, keep=(*found.reading.keep, written)))
