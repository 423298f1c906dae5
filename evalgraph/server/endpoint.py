"""The query half of the SPARQL 1.1 Protocol, and the GET of the Graph Store protocol."""

import json
from collections.abc import Sequence
from urllib.parse import parse_qs

import mimeparse
from pyoxigraph import NamedNode
from starlette.background import BackgroundTask
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import FileResponse, RedirectResponse, Response

from evalgraph.server.pool import Result
from evalgraph.store.calls import warning_for_own_query
from evalgraph.store.engine import Engine
from evalgraph.store.queries import render_query
from evalgraph.store.study import Study

JSON_RESULTS = "application/sparql-results+json"
_BOOLEAN_TYPES = (JSON_RESULTS, "application/sparql-results+xml", "application/json", "application/xml")
_TABLE_TYPES = (*_BOOLEAN_TYPES, "text/csv", "text/tab-separated-values")
GRAPH_TYPES = (
    "text/turtle",
    "application/n-triples",
    "application/rdf+xml",
    "application/ld+json",
    "application/json",
    "application/xml",
)
_FORMATS = {
    "csv": ["text/csv"],
    "tsv": ["text/tab-separated-values"],
    "json": [JSON_RESULTS, "application/ld+json"],
    "xml": ["application/sparql-results+xml", "application/rdf+xml"],
    **{name: ["text/turtle"] for name in ("turtle", "ttl", "n3")},
    **{name: ["application/n-triples"] for name in ("ntriples", "nt")},
    **{name: ["application/ld+json"] for name in ("jsonld", "json-ld")},
    **{name: ["application/rdf+xml"] for name in ("rdfxml", "rdf+xml", "rdf")},
}
_READ_ONLY = "This endpoint is read-only; change the store with `evalgraph add`."


def preferred(request: Request, offered: Sequence[str]) -> str | None:
    """Return the offered type that best matches the Accept header. Ties go to the first offered."""
    try:
        return mimeparse.best_match(offered[::-1], request.headers.get("accept") or "*/*") or None
    except ValueError as error:
        raise HTTPException(400, "The Accept header cannot be parsed.") from error


def parameters_of(encoded: bytes) -> dict[str, list[str]]:
    try:
        return parse_qs(encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=1_000)
    except ValueError as error:
        raise HTTPException(400, "The parameters must be UTF-8, and at most 1,000.") from error


async def body_of(request: Request) -> bytes:
    limit = request.app.state.settings.max_query
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > 3 * limit * 2**10 + 2**12:  # percent-encoding takes up to three bytes for one
            raise HTTPException(413, f"The query is over the limit of {limit} KiB.")
    return bytes(body)


async def current_study(request: Request) -> Study:
    """Return the store's current study, which stays readable for as long as the returned object lives."""
    study: Study = await run_in_threadpool(request.app.state.current_study)
    request.app.state.live.let_go_of_earlier(study)
    return study


def checked_iri(value: str) -> str:
    try:
        return NamedNode(value).value
    except ValueError as error:
        raise HTTPException(400, f"{value[:200]!r} is no valid IRI ({error}).") from error


def _media_types(request: Request, formats: Sequence[str]) -> dict[str, str | None]:
    """Choose a media type for each kind of result. `format` beats the Accept header, which a link cannot set."""
    offers = {"table": _TABLE_TYPES, "boolean": _TABLE_TYPES, "graph": GRAPH_TYPES}
    accepted = {kind: preferred(request, offered) for kind, offered in offers.items()}
    # In a URL, a + that nobody has escaped arrives as a space.
    names = [name.lower().replace(" ", "+") for name in formats if name not in ("", "auto")]
    if not names:
        return accepted
    wanted = [one for name in names for one in _FORMATS.get(name, [name]) if one in (*_TABLE_TYPES, *GRAPH_TYPES)]
    if not wanted:
        raise HTTPException(400, f"There is no format {names[0][:50]!r}; choose one of {', '.join(_FORMATS)}.")
    # Some clients send the same format with any query, and say in the header what will do for this one.
    is_particular = "*/*" not in request.headers.get("accept", "*/*")
    return {
        kind: next((one for one in wanted if one in offered), accepted[kind] if is_particular else None)
        for kind, offered in offers.items()
    }


async def respond(
    request: Request,
    engine: Engine,
    query: str,
    dataset: dict[str, list[str]] | None = None,
    parameters: dict[str, list[str]] | None = None,
) -> Response:
    parameters = parameters or {}
    media_types = _media_types(request, parameters.get("format", []))
    result: Result = await request.app.state.pool.run(
        request, engine, query, media_types, dataset, for_spreadsheet="spreadsheet" in parameters
    )
    headers = {"Vary": "Accept", "Cache-Control": "no-cache", "X-Content-Type-Options": "nosniff"}
    # Ignore Range: each answer is a new file, and a refused range would skip the task that deletes it.
    request.scope["headers"] = [header for header in request.scope["headers"] if header[0] != b"range"]
    return FileResponse(result.path, 200, headers, result.media_type, BackgroundTask(result.path.unlink))


async def holds(request: Request, study: Study, ask: str) -> bool:
    result: Result = await request.app.state.pool.run(request, study.engine, ask, {"boolean": JSON_RESULTS})
    answer = json.loads(result.path.read_bytes())
    result.path.unlink()
    return bool(answer["boolean"])


async def _protocol_parameters(request: Request) -> dict[str, list[str]]:
    parameters = parameters_of(request.scope["query_string"])
    if request.method != "POST":
        return parameters
    media_type, *options = (
        part.strip().lower().replace('"', "") for part in request.headers.get("content-type", "").split(";")
    )
    if media_type == "application/sparql-update":
        raise HTTPException(403, _READ_ONLY)
    if any(option.startswith("charset=") and option not in ("charset=utf-8", "charset=utf8") for option in options):
        raise HTTPException(415, "The query must be in UTF-8.")
    if media_type == "application/x-www-form-urlencoded":
        posted = parameters_of(await body_of(request))
    elif media_type == "application/sparql-query":
        try:
            posted = {"query": [(await body_of(request)).decode()]}
        except UnicodeDecodeError as error:
            raise HTTPException(400, "The query must be in UTF-8.") from error
    else:
        raise HTTPException(415, "POST a query as application/sparql-query or application/x-www-form-urlencoded.")
    return {name: parameters.get(name, []) + posted.get(name, []) for name in parameters | posted}


async def sparql(request: Request) -> Response:
    parameters = await _protocol_parameters(request)
    if "update" in parameters:
        raise HTTPException(403, _READ_ONLY)
    if request.method != "POST" and not parameters:
        if preferred(request, (*GRAPH_TYPES, "text/html")) == "text/html":
            return RedirectResponse(request.url_for("query_page").path)
        endpoint = checked_iri(str(request.url_for("sparql")))
        return await respond(
            request, (await current_study(request)).engine, render_query("service-description", endpoint=endpoint)
        )
    if len(parameters.get("query", [])) != 1:
        raise HTTPException(400, "Give exactly one query.")
    dataset = {
        "default_graph": list(map(checked_iri, dict.fromkeys(parameters.get("default-graph-uri", [])))),
        "named_graphs": list(map(checked_iri, dict.fromkeys(parameters.get("named-graph-uri", [])))),
    }
    study = await current_study(request)
    response = await respond(
        request, study.engine, parameters["query"][0], dataset if any(dataset.values()) else None, parameters
    )
    if warning := warning_for_own_query(study):
        response.headers["Warning"] = f"199 evalgraph {json.dumps(warning)}"  # JSON keeps a name to one line of ASCII.
    return response


async def graph_store(request: Request) -> Response:
    parameters, study = parameters_of(request.scope["query_string"]), await current_study(request)
    everything = "CONSTRUCT WHERE { ?subject ?predicate ?object }"
    how = {"format": parameters.pop("format", [])}
    if list(parameters) == ["default"]:
        return await respond(request, study.engine, everything, parameters=how)
    if list(parameters) != ["graph"] or len(parameters["graph"]) != 1:
        raise HTTPException(400, "Name one graph with ?graph=IRI, or ask for the union with ?default.")
    graph = checked_iri(parameters["graph"][0])
    if not await holds(request, study, f"ASK {{ GRAPH <{graph}> {{ ?s ?p ?o }} }}"):
        raise HTTPException(404, f"There is no graph {graph}.")
    return await respond(request, study.engine, everything, {"default_graph": [graph], "named_graphs": []}, how)
