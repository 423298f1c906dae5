"""What --roll-up puts in place of each concept, and the thesaurus and judgements that are left after it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from evalgraph.errors import InputError
from evalgraph.ids.numbering import Numbering
from evalgraph.measures.arrays import Integers
from evalgraph.protocol import Protocol
from evalgraph.scoring.concepts import Concepts
from evalgraph.store.catalog import SOURCE_ROLES
from evalgraph.store.study import Study

_PAIR = ["text", "concept"]
_OF_THE_HIERARCHY = ("concept", "parent", "implied", "part_of")  # the kinds of fact that a roll-up states anew


@dataclass(frozen=True, eq=False)
class RollUp:
    targets: pl.DataFrame  # Each `concept` in use has a row for each `target`. One without a row is dropped.
    kept: pl.Series  # the concepts that there are afterwards, used or not
    links: pl.DataFrame  # the thesaurus's links before it: `concept` and its parent, `value`

    @cached_property
    def _index(self) -> tuple[Numbering, pl.Series]:
        """Return the concepts' numbers and each one's list of targets. A join would hash them anew for each source."""
        lists = self.targets.group_by("concept", maintain_order=True).agg("target")
        return Numbering(lists["concept"]), lists["target"]

    def of_rows(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Return the rows with each `concept` as its `target`. A row without a concept stays."""
        numbering, targets = self._index
        numbers = pl.Series(numbering.of(rows["concept"])).replace(-1, None)
        rolled = rows.with_columns(targets.gather(numbers)).explode("target", empty_as_null=True, keep_nulls=True)
        return rolled.filter(pl.col("concept").is_null() | pl.col("target").is_not_null())

    def _kept_links(self) -> pl.DataFrame:
        """Link each concept that is kept to the first kept ones on each way up."""
        is_kept = pl.col("value").is_in(self.kept.implode())
        found = step = self.links.filter(pl.col("concept").is_in(self.kept.implode()))
        while step.height:
            above = step.filter(~is_kept).join(self.links, left_on="value", right_on="concept")
            step = above.select("concept", value="value_right").unique().join(found, on=found.columns, how="anti")
            found = pl.concat([found, step])
        return found.filter(is_kept, pl.col("concept") != pl.col("value")).sort(pl.all())

    def facts(self, before: pl.LazyFrame) -> pl.DataFrame:
        """Return the thesaurus with only the concepts that are kept, so that N and the hierarchy follow from it."""
        is_kept = pl.col("concept").is_in(self.kept.implode()) | pl.col("kind").is_in(["prefix", "fold"])
        described = before.filter(is_kept, ~pl.col("kind").is_in(_OF_THE_HIERARCHY)).collect()
        declared = self.kept.to_frame("concept").with_columns(kind=pl.lit("concept"))
        links = self._kept_links().with_columns(kind=pl.lit("parent"))
        return pl.concat([described.clear(), declared, described, links], how="diagonal")

    def judged(self, study: Study) -> dict[str, pl.DataFrame]:
        """Return each judge's table, by its key. A target is right if anything that it stands for is right.

        It leaves the gold if all the gold that it stands for is wrong. As a false alarm it has the best judgement of
        those that it stands for, once they all have one or it has its own.
        """
        chosen = pl.concat(
            study.table(one, "annotations").select(*_PAIR, is_gold=one.role == "expert")
            for one in study.catalog.of(*SOURCE_ROLES)
        )
        rows = self.of_rows(chosen.join(study.judged, on=_PAIR, how="full", coalesce=True))
        value, is_gold = pl.col("value"), pl.col("is_gold").fill_null(False)
        is_settled = value.is_not_null().all() | (value.is_not_null() & (pl.col("concept") == pl.col("own"))).any()
        of_gold = pl.when(value.filter(is_gold).eq_missing(0).all()).then(0.0)
        of_alarms = pl.when(is_settled).then(value.max())
        merged = pl.when(value.max() == 1).then(1.0).when(is_gold.any()).then(of_gold).otherwise(of_alarms)
        values = rows.with_columns(own="target").group_by("text", "target").agg(value=merged).drop_nulls()
        is_known = pl.col("known") | pl.col("target").is_in(self.kept.implode())
        return {
            judge.key("judged"): self.of_rows(study.table(judge, "judged").drop("value"))
            .join(values, on=["text", "target"], maintain_order="left")
            .select("text", concept="target", value="value", known=is_known)
            .unique(_PAIR, keep="first", maintain_order=True)
            for judge in study.catalog.of("judgements")
        }


def _pairs(concepts: Concepts, start: Integers, found: tuple[Integers, Integers]) -> pl.DataFrame:
    row, target = found
    return pl.DataFrame({"concept": concepts.nodes.gather(start[row]), "target": concepts.nodes.gather(target)})


def roll_up_of(study: Study, protocol: Protocol, listed: pl.DataFrame | None, further: pl.Series) -> RollUp:
    """`listed` is the option's file, and `further` has concepts to roll up besides those of the study's sources."""
    concepts = Concepts(study, protocol)
    if listed is not None and "target" in listed.columns:
        kept = listed["target"].unique().sort()
        staying = kept.filter(~kept.is_in(listed["concept"].implode()))
        return RollUp(pl.concat([listed, pl.DataFrame({"concept": staying, "target": staying})]), kept, concepts.links)
    if (hierarchy := concepts.hierarchy) is None or study.thesaurus is None:
        raise InputError(
            "--roll-up needs a hierarchy; add a thesaurus whose concepts have parents, or give a crosswalk with two "
            "columns."
        )
    needed = pl.concat([concepts.iris, further.drop_nulls()]).unique()
    numbers = concepts.node_numbers(needed)
    start, unlinked = numbers[numbers >= 0], needed.filter(numbers < 0)
    if listed is None:
        assert protocol.depth
        targets = _pairs(concepts, start, hierarchy.at_depth(start, protocol.depth))
        declared, deeper = study.thesaurus.concepts, concepts.nodes.filter(hierarchy.depth > protocol.depth)
        # A parent that is not declared becomes a concept if others are rolled up to it.
        undeclared = (hierarchy.depth == protocol.depth) & ~concepts.is_declared & hierarchy.has_children
        kept = pl.concat([declared.filter(~declared.is_in(deeper.implode())), concepts.nodes.filter(undeclared)])
    else:
        is_listed = np.asarray(concepts.nodes.is_in(listed["concept"].implode()).to_numpy())
        targets = _pairs(concepts, start, hierarchy.nearest_among(start, is_listed))
        possible = pl.concat([study.thesaurus.concepts, concepts.nodes.filter(hierarchy.has_children)])
        kept = listed["concept"].filter(listed["concept"].is_in(possible.implode()))
        unlinked = unlinked.filter(unlinked.is_in(listed["concept"].implode()))
    targets = pl.concat([targets, pl.DataFrame({"concept": unlinked, "target": unlinked})])
    return RollUp(targets.sort("concept", "target"), kept, concepts.links)
