"""What the first screen warns of."""

from evalgraph.ingest.audit import describe_finding
from evalgraph.report.data import ReportData

# A finding that touches fewer of a source's annotations or texts than this is left to the audit.
_NOTABLE_SHARE = 0.01


def cautions(report: ReportData) -> list[str]:
    scored = report.uncut
    doubts = [*scored.caveats.warnings, *scored.caveats.remarks, *filter(None, [scored.gaps_in_words])]
    sizes = {entry.name: entry.sizes for entry in scored.setup.sources}
    treatment = "are left out" if scored.protocol.unknown == "ignore" else "count like any other concept"
    has_no_gaps = scored.protocol.skipped != "count" and min(scored.coverage.covered.values()) == len(scored.texts)
    consequences = {
        "unknown": f"Ids outside the thesaurus {treatment}",
        "ambiguous": f"Ids that fit several concepts {treatment}",
        "skipped": "Where an algorithm says nothing of a text, its gold counts as missed",
        "no gold": "Predictions on texts that no expert covers are left out",
        "unscored": "Predictions without a score pass every threshold",
    }
    for finding, consequence in consequences.items():
        rows = report.audit.filter(finding=finding).sort("occurrences", descending=True, maintain_order=True)
        whole = "annotations" if finding in ("unknown", "ambiguous") else "texts"
        notable = [
            (name, count)
            for name, count, occurrences in rows.select("source", "count", "occurrences").iter_rows()
            if (occurrences if whole == "annotations" else count) >= _NOTABLE_SHARE * sizes[name][whole]
        ]
        if notable and not (finding == "skipped" and has_no_gaps):
            others = f" (the most of {len(notable)} sources)" if len(notable) > 1 else ""
            doubts.append(f"{consequence}: {notable[0][0]} has {describe_finding(finding, notable[0][1])}{others}.")
    return doubts
