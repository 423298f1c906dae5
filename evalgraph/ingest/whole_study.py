"""All that `run` reads. Its figures rest on those inputs alone, whatever else its store holds."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from evalgraph.errors import InputError
from evalgraph.feedback import listing as in_a_list
from evalgraph.feedback import note, warn
from evalgraph.ingest.evidence import Known
from evalgraph.ingest.new_inputs import new_sheets, new_texts, new_thesaurus, read_sources, spelt_out
from evalgraph.ingest.new_thesaurus import NewThesaurus
from evalgraph.ingest.outcome import Outcome
from evalgraph.ingest.own_options import with_own_options
from evalgraph.ingest.planner import commit
from evalgraph.ingest.questionnaire import Questionnaire
from evalgraph.ingest.request import Request
from evalgraph.options.inputs import Input, InputList
from evalgraph.options.reading import THESAURUS_OPTIONS_ON_RUN, ReadingOptions
from evalgraph.protocol import Protocol
from evalgraph.questions import Need
from evalgraph.rdf.iris import TEXT_BASE
from evalgraph.readers.inputs import expand
from evalgraph.store.backends.memory import MemoryBackend
from evalgraph.store.catalog import SOURCE_ROLES
from evalgraph.store.interface import Backend
from evalgraph.store.study import Study

_FOR_THE_THESAURUS = {one.name: one.on_command_line for one in THESAURUS_OPTIONS_ON_RUN}


def _thesaurus_of(backend: Backend, inputs: Sequence[Input], options: ReadingOptions) -> NewThesaurus | None:
    shared = {name: value for name, value in options.given().items() if name in _FOR_THE_THESAURUS}
    given = next((one for one in inputs if one.role == "thesaurus"), None)
    if given is None:
        if idle := [_FOR_THE_THESAURUS[name] for name in shared]:
            raise InputError(f"{in_a_list(idle)} would apply to a thesaurus, and none is given; give one with -t.")
        return None
    return new_thesaurus(backend, given.given, ReadingOptions(**shared | dict(given.options)), given.name)


def read_study(
    backend: Backend,
    inputs: Sequence[Input],
    options: ReadingOptions,
    protocol: Protocol,
    listing: InputList | None,
    needs: Collection[Need],
) -> Request:
    """`needs` are those of the figures that the command will give, and so decide which questions it asks."""
    inputs = with_own_options(inputs, options.for_)
    questionnaire = Questionnaire(takes_flags=listing is None, needs=needs)

    def of_role(role: str) -> list[Input]:
        return [one for one in inputs if one.role == role]

    thesaurus = _thesaurus_of(backend, inputs, options)
    known = Known(backend.held, thesaurus, is_whole=True)
    texts = [new for one in of_role("texts") for new in new_texts(one.given, one.name, ReadingOptions(**one.options))]
    for content, _ in texts:
        known.add("texts", content.name, content.fields["text"], pl.Series(dtype=pl.String))
    sheets = [
        new for one in of_role("judgements") for new in new_sheets(one.given, one.name, ReadingOptions(**one.options))
    ]
    shared = replace(options, for_=(), **dict.fromkeys(_FOR_THE_THESAURUS))  # type: ignore[arg-type]
    given = [one for role in SOURCE_ROLES for one in of_role(role)]
    return Request(
        thesaurus,
        texts,
        list(read_sources(given, shared, known, questionnaire, spans_suffice=not protocol.level.has_concepts)),
        sheets,
        text_base=options.text_base,
        is_whole_study=True,
        listing=listing,
        questionnaire=questionnaire,
        protocol=protocol,
    )


def inputs_spelt_out(request: Request, study: Study) -> list[Input]:
    """Return each path or pattern, with the options that say how it was read."""
    spelt = [new.given for some in (request.texts, request.judgements, request.sources) for new in some]
    if new := request.thesaurus:
        # Several files may be of several formats.
        reading = entry.reading if (entry := study.catalog.thesaurus) and len(new.files) == 1 else None
        spelt.insert(0, spelt_out("thesaurus", expand(new.inputs), new.given_name, new.options, reading))
    return spelt


def _in_memory(backend: Backend, request: Request) -> tuple[Study, Outcome]:
    """Build the request's study in memory. Reuse the store's draws, and its thesaurus if that is the same one."""
    memory = MemoryBackend(backend.workers)
    if held := backend.held():
        has_same = bool(request.thesaurus and request.thesaurus.is_in_store_as(held.catalog.thesaurus))
        taken = held.contents.only(held.catalog.of("sample", *["thesaurus"] * has_same))
        memory.commit(lambda _: taken)
    outcome = commit(memory, replace(request, text_base=request.text_base or TEXT_BASE, listing=None))
    return memory.study(), outcome


def beside_store(backend: Backend, request: Request) -> Study:
    """Return the study of these inputs. The store is only read."""
    study, outcome = _in_memory(backend, request)
    outcome.say()
    return study


def into_store(backend: Backend, request: Request) -> Study:
    """Add the inputs in one change, and return the study of them alone."""
    if request.questionnaire.has_questions:  # This raises them, with those that only the study of these inputs shows.
        _in_memory(backend, request)
    outcome = commit(backend, request)
    stored = backend.study()
    if not outcome.others:
        outcome.say()
        return stored
    study, own = _in_memory(backend, request)
    replace(own, messages=outcome.messages).say()
    note(f"These figures leave out what else the store holds: {in_a_list(outcome.others, 30)}.")
    if (unused := stored.catalog.thesaurus) and not request.thesaurus:
        warn(f"This run names no thesaurus, so it does not use the store's ({unused.name}); give it with -t.")
    return study
