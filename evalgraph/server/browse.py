"""Pages for people: the live report, a query form, and what each source said of a text or concept."""

import gc
import itertools
import threading
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from importlib.resources import files
from typing import Any
from urllib.parse import unquote, urlencode

from pyoxigraph import Literal, NamedNode, QueryBoolean, QueryResultsFormat, RdfFormat, parse, parse_query_results
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from evalgraph.errors import EvalgraphError
from evalgraph.output.pages import environment
from evalgraph.rdf.iris import CONCEPT_BASE, TEXT_BASE, shown_concept
from evalgraph.rdf.namespaces import PREFIXES, XSD
from evalgraph.server.endpoint import (
    GRAPH_TYPES,
    JSON_RESULTS,
    body_of,
    checked_iri,
    current_study,
    parameters_of,
    preferred,
    respond,
)
from evalgraph.server.pool import Result
from evalgraph.store.graphs import FIELD_BASE
from evalgraph.store.queries import question, render_query, saved_queries
from evalgraph.store.study import Study

ROWS_SHOWN = 1_000
_PAGES = environment()
# The pages load nothing, and only the report runs a script.
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; img-src data:; form-action 'self'"
}
_FOR_A_PAGE = {"table": JSON_RESULTS, "boolean": JSON_RESULTS, "graph": "application/n-triples"}


@dataclass(frozen=True)
class Term:
    text: str
    link: str | None = None
    is_number: bool = False


@dataclass(frozen=True)
class Rows:
    columns: list[str]
    rows: list[list[Term]]
    more: bool = False


def _term(term: object) -> Term:
    if isinstance(term, Literal):
        is_number = term.datatype.value.removeprefix(XSD) in ("integer", "decimal", "double")
        return Term(term.value, is_number=is_number)
    if not isinstance(term, NamedNode):
        return Term("" if term is None else str(term))
    short = (
        f"{prefix}:{term.value.removeprefix(base)}" for prefix, base in PREFIXES.items() if term.value.startswith(base)
    )
    if vocabulary_term := next(short, None):  # the study says nothing of these
        return Term(vocabulary_term)
    if term.value.startswith(FIELD_BASE):
        return Term(unquote(term.value.removeprefix(FIELD_BASE)))
    text = shown_concept(term.value.replace(TEXT_BASE, CONCEPT_BASE, 1))
    return Term(text, "resource?" + urlencode({"iri": term.value}))


def _first_rows(columns: list[str], rows: Iterable[Iterable[object]]) -> Rows:
    shown = [list(map(_term, row)) for row in itertools.islice(rows, ROWS_SHOWN + 1)]
    return Rows(columns, shown[:ROWS_SHOWN], len(shown) > ROWS_SHOWN)


def _read(result: Result) -> Rows:
    try:
        if result.media_type != JSON_RESULTS:
            triples = (quad.triple for quad in parse(path=result.path, format=RdfFormat.N_TRIPLES))
            return _first_rows(["subject", "predicate", "object"], triples)
        answer = parse_query_results(path=result.path, format=QueryResultsFormat.JSON)
        if isinstance(answer, QueryBoolean):
            return Rows(["answer"], [[Term(str(bool(answer)).lower())]])
        return _first_rows([variable.value for variable in answer.variables], answer)
    finally:
        result.path.unlink()


async def _rows(request: Request, study: Study, query: str) -> Rows:
    return await run_in_threadpool(_read, await request.app.state.pool.run(request, study.snapshot, query, _FOR_A_PAGE))


def _page(template: str, status: int = 200, **context: Any) -> Response:
    return HTMLResponse(_PAGES.get_template(f"server/{template}.html").render(context), status, _HEADERS)


async def query_page(request: Request) -> Response:
    parameters = parameters_of(await body_of(request) if request.method == "POST" else request.scope["query_string"])
    saved, study = saved_queries(), await current_study(request)
    name = parameters.get("saved", [""])[0]
    query = saved.get(name) or parameters.get("query", [""])[0]
    rows, status, error = None, 200, None
    try:
        rows = await _rows(request, study, query) if query.strip() else None
    except HTTPException as refusal:
        status, error = refusal.status_code, refusal.detail
    questions = {saved_name: question(text) for saved_name, text in saved.items()}
    graphs = [source.graph for source in study.catalog.of("thesaurus", "expert", "algorithm")]
    return _page(
        "query",
        status,
        questions=questions,
        chosen=name,
        query=query or saved["ranking"],
        rows=rows,
        error=error,
        graphs=graphs,
    )


async def resource(request: Request) -> Response:
    iri, study = (
        checked_iri(parameters_of(request.scope["query_string"]).get("iri", [""])[0]),
        await current_study(request),
    )
    about = {
        aspect: render_query("resource", iri=iri, aspect=aspect, limit=ROWS_SHOWN + 1)
        for aspect in ("facts", "text", "concept", "graph")
    }
    if not await run_in_threadpool(
        lambda: bool(study.snapshot.answer(f"ASK {{ {{ <{iri}> ?p ?o }} UNION {{ ?s ?p <{iri}> }} }}"))
    ):
        raise HTTPException(404, f"The study says nothing of {iri}.")
    if preferred(request, (*GRAPH_TYPES, "text/html")) != "text/html":
        return await respond(request, study, about["graph"])
    facts, as_text, as_concept = [await _rows(request, study, about[aspect]) for aspect in ("facts", "text", "concept")]
    names = (value.text for name, value in facts.rows if name.text in ("skos:prefLabel", "dct:title", "eg:name"))
    response = _page(
        "resource",
        iri=iri,
        name=next(names, _term(NamedNode(iri)).text),
        facts=facts,
        as_text=as_text,
        as_concept=as_concept,
    )
    response.headers["Vary"] = "Accept"
    return response


def vocabulary(request: Request) -> Response:
    name = request.url.path.rpartition("/")[2]
    return Response(files("evalgraph.vocabulary").joinpath(name).read_bytes(), media_type="text/turtle")


class LiveReport:
    """The report of the state in force, rendered once for each state."""

    def __init__(self, render: Callable[[Study], str]) -> None:
        self._render = render
        self._lock = threading.Lock()
        self._latest: tuple[object, str] | None = None

    def page(self, request: Request) -> Response:
        with self._lock:
            study = request.app.state.current_study()
            if self._latest is None or self._latest[0] != study.catalog:
                try:
                    self._latest = study.catalog, self._render(study)
                except EvalgraphError as error:
                    return _page("unready", 409, error=str(error))
                gc.collect()  # the evaluation refers to itself, and would keep its generation and memory
            return HTMLResponse(self._latest[1], headers={"Cache-Control": "no-cache"})
