"""The query form. Unlike /sparql, it can also ask the graphs that hold what the served protocol counts."""

import re
from dataclasses import dataclass

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from evalgraph.analysis.scored_graphs import View
from evalgraph.errors import EvalgraphError
from evalgraph.server.endpoint import body_of, current_study, parameters_of, respond
from evalgraph.server.lists import answer_of, page
from evalgraph.server.live import Live
from evalgraph.store.calls import warning_for_own_query
from evalgraph.store.catalog import OWN_GRAPH_ROLES
from evalgraph.store.engine import Engine
from evalgraph.store.queries import question, saved_name, saved_queries
from evalgraph.store.study import Study

_EXCERPT = 60
_STORE = "store"


@dataclass(frozen=True)
class _Asked:
    query: str
    view: View | None  # None stands for the store's own graphs.
    name: str | None = None  # of the saved query, as long as it is unedited


def _pointing_at(error: str, query: str) -> str | None:
    """The line that a syntax error is on, with a mark below the place."""
    if not (place := re.search(r"line (\d+), column (\d+):", error)):
        return None
    line, column = query.split("\n")[int(place[1]) - 1].rstrip().replace("\t", " "), int(place[2]) - 1
    start = max(0, column - _EXCERPT)
    return f"{line[start : column + _EXCERPT]}\n{' ' * (column - start)}^"


def _as_saved(live: Live, name: str) -> _Asked:
    if name not in saved_queries():
        raise HTTPException(404, f"There is no saved query {name[:100]!r}.")
    saved = live.saved_query(name)
    return _Asked(saved.text(live.scored), saved.view, name)


def _as_written(parameters: dict[str, list[str]]) -> _Asked:
    query, graphs = parameters.get("query", [""])[0], parameters.get("graphs", [_STORE])[0]
    if graphs not in (_STORE, *View):
        raise HTTPException(400, f"There are no graphs {graphs[:100]!r}; choose one of {', '.join((_STORE, *View))}.")
    return _Asked(query, None if graphs == _STORE else View(graphs), saved_name(query))


def _engine(live: Live, study: Study, view: View | None) -> Engine:
    if not view:
        return study.engine
    with live.figures() as figures:
        return figures.graphs(view)


def _about_gaps(live: Live, study: Study, view: View | None) -> str:
    return live.scored().gaps_in_words if view else warning_for_own_query(study)


def _to_start_from(live: Live) -> _Asked:
    try:
        return _as_saved(live, "ranking")
    except EvalgraphError:  # A store that cannot be scored yet can still be asked.
        return _Asked(saved_queries()["ranking"], None)


def _downloads(study: Study) -> dict[str, str]:
    """Return the name of each graph that can be downloaded, by its IRI."""
    own = {entry.graph: f"{entry.role} {entry.name}" for entry in study.catalog.of(*OWN_GRAPH_ROLES)}
    return {entry.graph: entry.role for entry in study.catalog.of("thesaurus")} | own


async def query_page(request: Request) -> Response:
    parameters = parameters_of(await body_of(request) if request.method == "POST" else request.scope["query_string"])
    live, study = request.app.state.live, await current_study(request)
    asked, name = _as_written(parameters), parameters.get("saved", [""])[0]
    if "format" in parameters:
        asked = await run_in_threadpool(_as_saved, live, name) if name else asked
        engine = await run_in_threadpool(_engine, live, study, asked.view)
        return await respond(request, engine, asked.query, parameters=parameters)
    rows, status, error, failures = None, 200, None, ""
    try:
        asked = await run_in_threadpool(_as_saved, live, name) if name else asked
        if asked.query.strip():
            engine = await run_in_threadpool(_engine, live, study, asked.view)
            rows = await answer_of(request, study, asked.query, engine)
            failures = await run_in_threadpool(_about_gaps, live, study, asked.view)
    except HTTPException as refusal:
        status, error = refusal.status_code, refusal.detail
    except EvalgraphError as refusal:
        status, error = 409, str(refusal)
    shown = asked if asked.query.strip() else await run_in_threadpool(_to_start_from, live)
    offered = dict.fromkeys(filter(None, [shown.view, live.saved_query("ranking").view]))
    return page(
        "query",
        status,
        questions={saved: question(text) for saved, text in saved_queries().items()},
        chosen=asked.name or name,
        query=shown.query,
        view=shown.view,
        views={view: live.conditions(view) for view in offered},
        failures=failures,
        rows=rows,
        error=error,
        excerpt=error and _pointing_at(error, shown.query),
        graphs=_downloads(study),
    )
