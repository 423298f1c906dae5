"""What the counting queries have to do under a protocol, worked out here so that their templates need not."""

from dataclasses import dataclass

from evalgraph.levels import Level
from evalgraph.protocol import Cut
from evalgraph.scoring.cuts import rank_name
from evalgraph.scoring.setup import Setup
from evalgraph.scoring.within import Within
from evalgraph.store.tables import RANK_FALLBACKS


def _double(value: float | None) -> str | None:
    return None if value is None else f"{float(value):.17e}"


@dataclass(frozen=True)
class QueryPlan:
    setup: Setup
    by: str = "text"
    cut: Cut = Cut()
    concept_count: int | None = None  # N, unless the query is to count the thesaurus
    # Ranking anew joins each list with itself. No row after this rank passes the cut, so the join can end there.
    last_rank: int | None = None

    @property
    def level(self) -> Level:
        return self.setup.protocol.level

    @property
    def within(self) -> Within | None:
        return self.setup.within

    @property
    def rows(self) -> str:
        return self.setup.protocol.rows

    @property
    def threshold(self) -> str | None:
        return _double(self.cut.threshold)

    @property
    def min_grade(self) -> str | None:
        return _double(self.setup.protocol.min_grade)

    @property
    def top(self) -> int | None:
        return self.cut.top and int(self.cut.top)

    @property
    def drops_unknown(self) -> bool:
        has_unknown = any(source.sizes["unknownConcepts"] for source in (*self.setup.sources, *self.setup.judges))
        return self.setup.protocol.drops_unknown and has_unknown and not self.within

    @property
    def has_true_negatives(self) -> bool:
        return not self.level.why_not("true negatives")

    @property
    def ranks_anew(self) -> bool:
        """Whether rows are dropped before the cut, and the graph has no rank that allows for it."""
        return bool(self.top and (self.within or (self.drops_unknown and self.rows == "link")))

    @property
    def merges_links(self) -> bool:
        return self.setup.protocol.merges_ids

    @property
    def needs_concept(self) -> bool:
        return bool(self.by == "concept" or self.within or self.drops_unknown)

    @property
    def needs_span(self) -> bool:
        return self.level.is_on_gold_spans or not self.level.has_concepts or self.merges_links or self.ranks_anew

    @property
    def variables(self) -> str:
        if not self.level.has_links:
            return f"?{self.level.rows}"
        return "?link" + " ?concept" * (self.by == "concept") + " ?span" * self.needs_span

    @property
    def _ranks(self) -> list[str]:
        if self.rows == "concept" and not self.ranks_anew:
            return list(RANK_FALLBACKS[rank_name(self.setup.protocol)])
        return ["trecRank"] * self.setup.protocol.rules.ties_by_id + ["rank"]

    @property
    def optional_ranks(self) -> list[str]:
        return self._ranks[:-1] if self.rows == "concept" else self._ranks

    @property
    def order(self) -> str:
        choices = [f"?{name}" for name in self._ranks] + ["1"] * (self.rows == "link")
        return f"COALESCE({', '.join(choices)})" if len(choices) > 1 else choices[0]
