"""The inputs and options of one `run`."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalgraph.errors import InputError
from evalgraph.options.declaration import as_tuple
from evalgraph.options.inputs import Input, InputList
from evalgraph.options.reading import SOURCE_OPTIONS, THESAURUS_OPTIONS_ON_RUN
from evalgraph.options.report import ReportOptions, report_options
from evalgraph.protocol import Protocol

if TYPE_CHECKING:
    from evalgraph.report.overview import OverviewPlace

Keywords = Mapping[str, Any]

# The keyword of `run` for each role's inputs.
INPUT_KEYWORDS = {
    "thesaurus": "thesaurus",
    "texts": "texts",
    "expert": "experts",
    "algorithm": "runs",
    "judgements": "judgements",
}
RANKING_KEYS = tuple(one.name for one in report_options("ranking"))
PAGE_KEYS = tuple(one.name for one in report_options("output", "page"))
STORE_KEYS = ("store", "endpoint", "cluster")
SERVER_KEYS = ("update_url", "graph_store_url", "endpoint_timeout")
# Each keyword belongs to one part of a job.
PARTS = {
    "reading": tuple(one.name for one in (*SOURCE_OPTIONS, *THESAURUS_OPTIONS_ON_RUN)),
    "protocol": tuple(one.name for one in Protocol.declared()),
    "report": tuple(one.name for one in ReportOptions.declared()),
    "place": (*STORE_KEYS, *SERVER_KEYS),
}


def picked(keywords: Keywords, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if name in names}


def _overruled(given: Input, shared: Keywords) -> Input:
    """Drop an input's own options where a flag overrides them. --field overrides only the roles that it names."""
    for_thesaurus = {one.name for one in THESAURUS_OPTIONS_ON_RUN}
    if given.role in ("texts", "judgements"):
        return given
    flags = {name: value for name, value in shared.items() if (name in for_thesaurus) == (given.role == "thesaurus")}
    own = {name: value for name, value in given.options.items() if name not in flags}
    if "field" in flags and "field" in given.options:
        roles = {one.partition("=")[0].strip().lower() for one in as_tuple(flags["field"])}
        kept = [one for one in as_tuple(given.options["field"]) if one.partition("=")[0].strip().lower() not in roles]
        own["field"] = [*kept, *as_tuple(flags["field"])]
    return replace(given, options=own)


@dataclass(frozen=True)
class Job:
    inputs: tuple[Input, ...] = ()
    reading: Keywords = field(default_factory=dict)  # reading options, applied to every input that they fit
    protocol: Keywords = field(default_factory=dict)
    report: Keywords = field(default_factory=dict)
    place: Keywords = field(default_factory=dict)  # the store
    tables: Mapping[str, tuple[Keywords, ...]] = field(default_factory=dict)  # what `run` writes, by command
    defaults: Mapping[str, Keywords] = field(default_factory=dict)  # by command, for those that `run` does not do
    strict: bool = False
    file: Path | None = None  # the study file, if it comes from one
    dataset: str | None = None
    overview: "OverviewPlace | None" = None  # for a dataset
    flagged_roles: frozenset[str] = frozenset()  # those whose inputs come from flags, and not from the file
    flagged_options: frozenset[str] = frozenset()  # likewise, of the protocol, the store and reading

    def under(self, other: "Job") -> "Job":
        """Merge two jobs. Where both set something, `other` wins."""
        roles = {one.role for one in other.inputs}
        moved = picked(other.place, STORE_KEYS)
        place = {} if moved and moved.keys() != picked(self.place, STORE_KEYS).keys() else self.place
        options = {one.name: one for one in Protocol.declared()}
        protocol = {name: options[name].overruled(self.protocol.get(name), new) for name, new in other.protocol.items()}
        own_options = [one for job in (self, other) for one in as_tuple(job.reading.get("for_"))]
        return replace(
            self,
            inputs=(*(one for one in self.inputs if one.role not in roles), *other.inputs),
            reading={**self.reading, **other.reading} | ({"for_": own_options} if own_options else {}),
            protocol={**self.protocol, **protocol},
            report={**self.report, **other.report},
            place={**place, **other.place},
            tables={**self.tables, **other.tables},
            defaults={
                command: {**self.defaults.get(command, {}), **other.defaults.get(command, {})}
                for command in (*self.defaults, *other.defaults)
            },
            strict=self.strict or other.strict,
        )

    def overruled(self, keywords: Keywords) -> "Job":
        """Return this job with the flags, or the keywords of `Workspace.run`, applied over it."""
        given = ((role, keywords.get(name)) for role, name in INPUT_KEYWORDS.items())
        inputs = tuple(
            Input(role, one)
            for role, one in given
            if one is not None and not (isinstance(one, list | tuple) and not one)
        )
        flags = Job(inputs, **{part: picked(keywords, names) for part, names in PARTS.items()})  # type: ignore[arg-type]
        own = tuple(_overruled(one, flags.reading) for one in self.inputs)
        flagged = self.flagged_roles | {one.role for one in inputs}
        options = self.flagged_options | {*flags.protocol, *flags.place, *flags.reading}
        return replace(self, inputs=own, flagged_roles=flagged, flagged_options=options).under(flags)

    @property
    def listing(self) -> InputList | None:
        return InputList(self.file, self.dataset, frozenset(INPUT_KEYWORDS) - self.flagged_roles) if self.file else None

    @property
    def written_tables(self) -> list[tuple[str, Keywords]]:
        return [(command, table) for command, tables in self.tables.items() for table in tables]

    def without_outputs(self) -> "Job":
        return replace(self, report=picked(self.report, RANKING_KEYS), tables={})

    def require_sources(self) -> None:
        for role in ("expert", "algorithm"):
            if not any(one.role == role for one in self.inputs):
                cure = f"{self.file} lists no {role}; add a table [[{role}]] with its path."
                raise InputError(cure if self.file else f"No {role} is given; name at least one.")
