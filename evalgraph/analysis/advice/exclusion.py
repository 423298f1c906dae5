"""What a list of excluded concepts does to a run. It names the algorithm's own picks, also under a roll-up."""

from collections.abc import Mapping
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from evalgraph.ids.numbering import Numbering
from evalgraph.measures.arrays import Flags, Integers, Run
from evalgraph.measures.combining import Picks
from evalgraph.protocol import Cut
from evalgraph.scoring.cuts import passing
from evalgraph.scoring.rewriting import NO_CONCEPT, Unrolled
from evalgraph.scoring.runs import Runs


class Outcomes(NamedTuple):
    """Each of an algorithm's own picks, and whether it is a hit or a false alarm."""

    text: Integers
    concept: Integers
    hit: Flags
    alarm: Flags


def picks_of(run: Run) -> Picks:
    return Picks(*run.links, run.score)


def without(picks: Picks, excluded: frozenset[int]) -> Picks:
    return picks.of_rows(~np.isin(picks.concept, list(excluded))) if excluded else picks


class Exclusion:
    """The concepts that are scored are the picks themselves."""

    names_scored_concepts = True

    def __init__(self, iris: pl.Series | None = None) -> None:
        self.iris = pl.Series("concept", [], pl.String) if iris is None else iris  # in the order of their numbers

    def outcomes(self, name: str, run: Run) -> Outcomes:
        """Leave out the mentions without a concept, since no list can name those."""
        is_linked = ~np.isin(run.concept, (self.iris == NO_CONCEPT).arg_true().to_numpy())
        return Outcomes(run.text, run.concept, run.hit & is_linked, run.alarm & is_linked)

    def can_be_combined(self, excluded: frozenset[int]) -> bool:
        """Return whether `combine` takes this list."""
        return True

    def remaining(self, name: str, uncut: Mapping[str, Run], excluded: frozenset[int]) -> Picks:
        return without(picks_of(uncut[name]), excluded)


class RolledExclusion(Exclusion):
    """Other concepts stand in for the picks. One may stand for several, so what remains is rolled up anew."""

    names_scored_concepts = False

    def __init__(self, runs: Runs, unrolled: Unrolled) -> None:
        super().__init__(unrolled.roll_up.targets["concept"].unique().sort())
        self._runs, self._unrolled, self._rolled_without = runs, unrolled, cache(self._roll_without)
        self._sources = {one.name: one for one in runs.setup.algorithms}

    def outcomes(self, name: str, run: Run) -> Outcomes:
        """Count a pick as a hit if any of its stand-ins is one."""
        source, setup = self._sources[name], self._runs.setup
        columns, place = setup.protocol.level.place_columns, setup.protocol.level.place
        own = passing(self._unrolled.study, source, setup.protocol, None, Cut(setup.cut_of(source).threshold))
        own = self._unrolled.roll_up.of_rows(own).select(*columns, own="concept", concept="target")
        scored = pl.DataFrame({place: run.links[0], "concept": run.concept, "hit": run.hit, "alarm": run.alarm})
        rows = self._runs.numbered(own).join(scored, on=[place, "concept"])
        rows = rows.group_by(*columns, "own").agg(pl.col("hit", "alarm").any())
        hit, alarm = rows["hit"].to_numpy(), rows["alarm"].to_numpy()
        return Outcomes(rows["text"].to_numpy(), Numbering(self.iris).of(rows["own"]), hit, alarm & ~hit)

    def can_be_combined(self, excluded: frozenset[int]) -> bool:
        """`combine` writes the stand-ins, and refuses a list that names one of those."""
        listed = self.iris.gather(sorted(excluded)).implode()
        rows = self._unrolled.roll_up.targets.filter(pl.col("target").is_in(listed), ~pl.col("concept").is_in(listed))
        picked = (self._unrolled.study.table(one, "ids")["concept"] for one in self._sources.values())
        return not any(own.is_in(rows["concept"].implode()).any() for own in picked)

    def _roll_without(self, name: str, excluded: frozenset[int]) -> Picks:
        source = self._sources[name]
        study = self._unrolled.rolled_without(source, self.iris.gather(sorted(excluded)))
        return picks_of(self._runs.of_rows(source, Cut(), study))

    def remaining(self, name: str, uncut: Mapping[str, Run], excluded: frozenset[int]) -> Picks:
        return self._rolled_without(name, excluded) if excluded else picks_of(uncut[name])
