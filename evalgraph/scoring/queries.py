"""The texts that count, and TP, FP and FN under a protocol, asked of the store in SPARQL."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from evalgraph.progress import progress
from evalgraph.protocol import Cut
from evalgraph.scoring.cuts import passing, table_compared
from evalgraph.scoring.query_plan import QueryPlan
from evalgraph.scoring.setup import Setup
from evalgraph.store.catalog import Entry
from evalgraph.store.contents import Contents
from evalgraph.store.queries import render_query
from evalgraph.store.results import COUNT_COLUMNS
from evalgraph.store.study import Study


@dataclass(frozen=True)
class Queries:
    study: Study
    setup: Setup

    @property
    def concept_count(self) -> int | None:
        protocol, within, thesaurus = self.setup.protocol, self.setup.within, self.study.catalog.thesaurus
        size = within.concepts.len() if within else thesaurus.sizes["concepts"] if thesaurus else None
        return protocol.concepts_possible(size)

    def why_not(self, by: str) -> str | None:
        """Return why SPARQL cannot count under this protocol, or None if it can."""
        protocol = self.setup.protocol
        if protocol.pairs_spans:
            option = "--slack" if protocol.slack else "--match overlap"
            return f"{option} pairs spans one to one, which SPARQL cannot do, so it is counted on the kept rows."
        if by == "concept" and protocol.merges_ids:
            return "--several any gives each mention to one of its concepts, so it is counted on the kept rows."
        if protocol.judges_spans:
            return "--judged chooses the spans of the concepts that it adds, so it is counted on the kept rows."
        return None

    def _text(self, template: str, plan: QueryPlan, **values: object) -> str:
        setup = self.setup
        return render_query(
            template,
            protocol=setup.protocol,
            plan=plan,
            by=plan.by,
            experts=setup.experts,
            selected=setup.algorithms,
            judges=setup.judges if setup.protocol.judged and not setup.protocol.judges_spans else (),
            selection=setup.selection,
            graded_out=setup.graded_out,
            has_thesaurus=self.study.catalog.thesaurus is not None,
            rule=setup.protocol.gold if len(setup.experts) > 1 else "union",
            **values,
        )

    def _by_cut(self, algorithms: tuple[Entry, ...]) -> dict[Cut, tuple[Entry, ...]]:
        groups = defaultdict[Cut, tuple[Entry, ...]](tuple)
        for source in algorithms:
            groups[self.setup.cut_of(source)] += (source,)
        return groups

    def _counting(self, plan: QueryPlan, counted: tuple[Entry, ...], is_part: bool = False) -> str:
        if plan.ranks_anew:
            setup, ranks = self.setup, pl.max_horizontal("rank", "trecRank").max()
            kept = (passing(self.study, one, setup.protocol, setup.within, plan.cut) for one in counted)
            plan = replace(plan, last_rank=max(rows.select(ranks).item() or 1 for rows in kept))
        return self._text("counts", plan, counted=counted, is_part=is_part)

    def printed(self, by: str) -> str:
        """Return one query for all algorithms' counts. It counts the thesaurus too."""
        groups, setup = self._by_cut(self.setup.algorithms), self.setup
        size = self.concept_count if setup.protocol.concept_count or setup.within else None
        parts = [
            self._counting(QueryPlan(setup, by, cut, size), counted, is_part=len(groups) > 1)
            for cut, counted in groups.items()
        ]
        return parts[0] if len(parts) == 1 else render_query("counts-by-cut", by=by, parts=parts)

    def _needed(self, counted: tuple[Entry, ...]) -> Contents:
        """Loading is most of the work, so leave out the predictions that a query about these cannot count."""
        setup, name = self.setup, table_compared(self.setup.protocol)

        def rows_of(source: Entry) -> pl.DataFrame:
            if source not in counted:
                return self.study.table(source, name).clear()
            return passing(self.study, source, setup.protocol, setup.within, setup.cut_of(source))

        narrowed = (one for one in setup.algorithms if one not in counted or setup.within or setup.cut_of(one) != Cut())
        return self.study.contents.with_tables({one.key(name): partial(rows_of, one) for one in narrowed})

    def texts(self) -> pl.Series:
        return self.study.engine.select(self._text("texts", QueryPlan(self.setup)), self._needed(()))["text"]

    def _batches(self, algorithms: tuple[Entry, ...]) -> Iterator[tuple[Cut, tuple[Entry, ...]]]:
        for cut, alike in self._by_cut(algorithms).items():
            size = sum(source.sizes["annotations"] for source in alike)
            count = min(len(alike), 1 + size // self.study.engine.annotations_per_query)
            yield from ((cut, alike[start::count]) for start in range(count))

    def counts(self, by: str, algorithms: tuple[Entry, ...]) -> pl.DataFrame:
        """Return the columns algorithm, the IRI of the `text` or `concept`, tp, fp, fn and tn.

        A concept has a row for each share of the texts in which it occurs, with the true negatives of that share.
        """
        answers, batches = [], list(self._batches(algorithms))
        with progress("Counting", len(batches) if len(batches) > 1 else None) as update:
            for cut, counted in batches:
                plan, engine = QueryPlan(self.setup, by, cut, self.concept_count), self.study.engine
                if plan.ranks_anew and plan.rows == "link":  # Virtuoso miscounts this query, so no server gets it.
                    engine = engine.of_tables(self.study.contents)
                answers.append(engine.select(self._counting(plan, counted), self._needed(counted)))
                update(len(answers))
        return pl.concat(answers).cast(dict.fromkeys(COUNT_COLUMNS, pl.Int64))
