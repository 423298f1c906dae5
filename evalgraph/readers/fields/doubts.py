"""Warnings about an input that can be read, but perhaps not as its author meant."""

import shlex

import polars as pl

from evalgraph.feedback import shorten, warn
from evalgraph.options.reading import Rule
from evalgraph.readers.fields import names, values
from evalgraph.readers.fields.decision import Decision, choices
from evalgraph.readers.fields.model import Field, View
from evalgraph.readers.tables.header import fold


def _doubt_verdict(decision: Decision, field: Field) -> None:
    cells = field.values.drop_nulls().unique().sort()
    if (noes := cells.filter(cells.str.to_lowercase().is_in(values.NO + values.REJECTIONS))).len():
        yeses = [cell for cell in cells if cell not in noes]
        is_plain = len(yeses) == 1 or (yeses and values.is_verdict(cells))
        rule = shlex.quote(f"{field.name}={yeses[0]}" if is_plain else f"{field.name}!={noes[0]}")
        warn(
            f"{decision.fields.label}: rows of {decision.roles['concept'].shown} whose {field.shown} is {noes[0]} "
            f"count as annotations too; if they are rejections, give --keep {rule}."
        )


def _holds_rejections(field: Field, role: str) -> bool:
    """In words, or as grades of which some are no numbers."""
    if field.sample.n_unique() > 12:
        return False
    cells = field.values.drop_nulls().unique().str.to_lowercase()
    is_grade = role == "expert" and field.last.bare in names.ROLE_NAMES["grade"]
    return bool(cells.is_in(values.REJECTIONS + ("0", "0.0") * is_grade).any())


def doubt_marks(label: str, name: str, others: pl.Series, keep: tuple[str, ...] = ()) -> None:
    """`others` are the cells of a field of negation marks that were not taken for one."""
    others = others.drop_nulls().unique(maintain_order=True).str.strip_chars()
    odd = others.filter(~others.str.to_lowercase().is_in(["", *values.NO, *values.YES, *values.AFFIRMATIONS]))
    if odd.len() and not any(fold(Rule.of(rule).field) == fold(name) for rule in keep):
        warn(
            f"{label}: {shorten(odd[0])} in {shorten(name)} is no known mark, so its rows count; if it negates, give "
            f"--keep {shlex.quote(f'{name}!={odd[0]}')}."
        )


def doubt_unread(decision: Decision, view: View, unread: list[Field]) -> None:
    """`unread` are the fields of these rows that decide nothing about which annotations there are."""
    label, role, roles = decision.fields.label, decision.role, decision.roles
    is_flat = decision.fields.is_table or len({one.level for one in decision.fields.all}) == 1
    lacks_scores = role == "algorithm" and "score" not in roles
    for field in unread:
        name = field.path[-1] if field.path else ""
        if decision.is_foreign(field) and name not in names.MAY_NAME_SOURCES:
            continue
        if values.is_verdict(field.values):
            is_mark = not set(field.path).isdisjoint(names.ROLE_NAMES["negation"])
            if not is_mark and (is_flat or name in names.VERDICT_NAMES) and "grade" not in decision.given:
                _doubt_verdict(decision, field)
        elif "grade" not in decision.given and _holds_rejections(field, role):
            _doubt_verdict(decision, field)
        elif field.last.bare in names.NEGATION_FLAGS and "negation" not in decision.given:
            doubt_marks(label, field.name, field.values)
        elif name in names.MAY_NAME_SOURCES and "source" not in decision.given and (is_flat or name != "source"):
            if field.values.drop_nulls().n_unique() > 1:
                cure = shlex.quote(f"source={field.name}")
                warn(
                    f"{label}: all rows make one {role}, whatever their {field.shown}; to part them, "
                    f"give --field {cure}."
                )
        elif (
            lacks_scores and field.path and field.level is roles["concept"].level and values.is_fractions(field.sample)
        ):
            cure = choices("--score-column", [field])
            warn(f"{label}: {field.shown} is not read as the score; if it is one, give {cure}.")
    _doubt_constant(decision, view.head(), unread)


def _doubt_constant(decision: Decision, view: View, unread: list[Field]) -> None:
    """Rows that repeat their text's one concept have something else to say."""
    roles = decision.roles
    texts, concept = decision.texts(view, roles.get("text")), roles["concept"]
    has_reason = {"start", "span", "source", "repeat", "words"} & roles.keys() and concept.last.bare != "subjectid"
    if "concept" in decision.given or has_reason:
        return
    if not unread or concept.side.is_firm or values.varies_within(texts, view[concept]):
        return
    others = (one for one in unread if one.last.bare not in names.MAY_NAME_SOURCES and not decision.is_foreign(one))
    like_ids = (one for one in others if values.is_like_ids(one.sample) and not values.is_counter(one.sample))
    varying = [
        one
        for one in like_ids
        if values.varies_within(texts, view[one])
        and not (values.is_fractions(one.sample) and one.sample.str.starts_with("0").any())
        and not values.is_verdict(one.values)
    ]
    is_sure = (
        varying
        and decision.evidence.concepts(concept.sample)
        and not any(decision.evidence.concepts(one.sample) for one in varying)
        and concept.last.bare != "subjectid"
    )
    if varying and not is_sure:
        decision.doubt(
            f"{concept.shown} never varies within a text; "
            + decision.either("concept", [concept, *varying], "--concept-column")
        )


def doubt_scores(label: str, rows: pl.DataFrame, in_order_of_rank: bool) -> None:
    """A higher score is better, which is not so of ranks and distances."""
    if not rows["score"].count():
        concepts = rows["concept"].drop_nulls().head(200)
        if concepts.len() and concepts.str.contains(r"[(\[]\s*-?\d*\.\d+\s*[)\]]$").all():
            warn(f"{label}: the scores in cells such as {shorten(concepts[0])} are not read; give them a column.")
        return
    position, step = pl.int_range(1, pl.len() + 1).over("text"), pl.col("score").diff().over("text")
    are_places = (pl.col("score") == position).all(ignore_nulls=False) & (position > 1).any()
    if rows["score"][0] == 1 and rows.select(are_places).item():
        warn(
            f"{label}: the scores run 1, 2, 3 … in every text, like ranks, but a higher score is better; "
            "if they are ranks, call the column 'rank'."
        )
    elif in_order_of_rank and rows.select((step > 0).sum() > (step < 0).sum()).item():
        warn(
            f"{label}: the scores rise with the rank, but a higher score is better; if they are distances, negate them."
        )
