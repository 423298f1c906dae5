"""Pages for people: the live report and a query form."""

import re
from importlib.resources import files

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from evalgraph.errors import EvalgraphError
from evalgraph.server.endpoint import body_of, current_study, parameters_of
from evalgraph.server.lists import answer_of, page
from evalgraph.store.queries import question, saved_queries

_EXCERPT = 60


def _pointing_at(error: str, query: str) -> str | None:
    """The line that a syntax error is on, with a mark below the place."""
    if not (place := re.search(r"line (\d+), column (\d+):", error)):
        return None
    line, column = query.split("\n")[int(place[1]) - 1].rstrip().replace("\t", " "), int(place[2]) - 1
    start = max(0, column - _EXCERPT)
    return f"{line[start : column + _EXCERPT]}\n{' ' * (column - start)}^"


async def query_page(request: Request) -> Response:
    parameters = parameters_of(await body_of(request) if request.method == "POST" else request.scope["query_string"])
    saved, study = saved_queries(), await current_study(request)
    name = parameters.get("saved", [""])[0]
    query = saved.get(name) or parameters.get("query", [""])[0]
    rows, status, error = None, 200, None
    try:
        rows = await answer_of(request, study, query) if query.strip() else None
    except HTTPException as refusal:
        status, error = refusal.status_code, refusal.detail
    questions = {saved_name: question(text) for saved_name, text in saved.items()}
    graphs = [source.graph for source in study.catalog.of("thesaurus", "expert", "algorithm")]
    return page(
        "query",
        status,
        questions=questions,
        chosen=name,
        query=query or saved["ranking"],
        rows=rows,
        error=error,
        excerpt=error and _pointing_at(error, query),
        graphs=graphs,
    )


def vocabulary(request: Request) -> Response:
    name = request.url.path.rpartition("/")[2]
    return Response(files("evalgraph.vocabulary").joinpath(name).read_bytes(), media_type="text/turtle")


def report(request: Request) -> Response:
    try:
        with request.app.state.live.figures() as figures:
            return HTMLResponse(figures.report, headers={"Cache-Control": "no-cache"})
    except EvalgraphError as error:
        return page("unready", 409, error=str(error))
