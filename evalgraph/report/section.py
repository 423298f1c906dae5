"""How a section of the report is declared."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from evalgraph.charts.painter import Drawing
from evalgraph.report.data import ReportData

# What a section adds to the templates' variables. Every section's `tables` go into one mapping of that name.
Variables = dict[str, Any]


@dataclass(frozen=True)
class Section:
    id: str  # its anchor, and the name of its module and its template
    title: str  # in the navigation
    build: Callable[[ReportData], Variables]
    charts: Callable[[ReportData], list[Drawing]] = lambda report: []
    is_slow: bool = False  # slow sections are started first

    @property
    def template(self) -> str:
        return f"sections/{self.id}.html"
