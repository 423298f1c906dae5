"""The steps from a request to the next state of a store, in their order."""

from dataclasses import replace

import polars as pl

from evalgraph.errors import InputError, StoreError
from evalgraph.feedback import listing
from evalgraph.ingest.aligning import add_and_align
from evalgraph.ingest.annotations import digest
from evalgraph.ingest.draft import Draft
from evalgraph.ingest.names import check_name, refuse_taken_name
from evalgraph.ingest.new_thesaurus import NewThesaurus
from evalgraph.ingest.outcome import Outcome, in_words, verb_for
from evalgraph.ingest.ownership import Ownership
from evalgraph.ingest.request import NewSource, NewTexts, Request
from evalgraph.ingest.review import review
from evalgraph.ingest.rounds import update_rounds
from evalgraph.options.inputs import Input
from evalgraph.progress import progress
from evalgraph.rdf.iris import TEXT_BASE, is_iri, to_iri, without_brackets
from evalgraph.readers.inputs import expand
from evalgraph.store import results
from evalgraph.store.catalog import RESULTS_TABLE, SOURCE_ROLES, Entry
from evalgraph.store.contents import Contents
from evalgraph.store.interface import Backend
from evalgraph.store.tables import LazyTable, text_iris


def _checked_base(base: str) -> str:
    try:
        if not is_iri(base):
            raise ValueError("it does not start with http:, https: or urn:")
        to_iri(without_brackets(base) + "a", "")
    except ValueError as error:
        raise InputError(f"--text-base {base!r} cannot start an IRI ({error}); correct it.") from error
    return without_brackets(base)


def _remove(draft: Draft, name: str) -> None:
    catalog = draft.catalog
    named = [one for one in catalog.of("texts", "thesaurus", "judgements", "sample") if name in (one.name, one.role)]
    entries = [source for source in catalog.of(*SOURCE_ROLES) if source.is_called(name)] or named
    if not entries:
        held = listing(entry.name for entry in catalog.entries) or "nothing"
        raise InputError(f"The store holds nothing called {name!r}; it holds {held}.")
    for entry in entries:
        draft.drop(entry)
        draft.say("Removed", entry)


def _drop_what_is_no_longer_listed(draft: Draft, request: Request, ownership: Ownership) -> None:
    listed = [(new.entry.role, new.entry.name) for new in request.sources]
    listed += (("texts", new.content.name) for new in request.texts)
    for entry in ownership.no_longer_listed(listed):
        if not (entry.role == "thesaurus" and request.thesaurus):
            draft.drop(entry)
            draft.outcome.messages.append(f"Removed {entry.role} {entry.name}, which the study file no longer lists.")


def _add_thesaurus(draft: Draft, new: NewThesaurus, ownership: Ownership) -> None:
    old, language = draft.catalog.thesaurus, new.options.language
    given = Input("thesaurus", expand(new.inputs), new.given_name)
    ownership.bring(Entry("thesaurus", new.name, "", new.sums), given, new.paths, new.label)
    if old and new.is_in_store_as(old):
        draft.describe(replace(old, language=language))
        draft.say("Unchanged", old)
        return
    thesaurus, reading = new.read
    if old:
        draft.drop(old)
    sizes = {"concepts": thesaurus.concepts.len()}
    entry = Entry("thesaurus", new.name, new.checksum, new.sums, sizes, language=language, reading=reading)
    draft.put(entry, {"facts": LazyTable(thesaurus.facts), "triples": new.own_triples})
    draft.thesaurus = thesaurus
    draft.say("Replaced" if old else "Added", entry)


def _add_texts(draft: Draft, all_texts: list[NewTexts], ownership: Ownership) -> None:
    earlier: dict[str, tuple[str, Entry]] = {}
    for new, given in all_texts:
        ids = text_iris(new.fields.with_columns(file=pl.lit(new.label), line=None), draft.text_base)
        sizes, old = {"texts": ids["text"].n_unique()}, draft.entry("texts", new.name)
        entry = Entry("texts", new.name, digest(new.fields), new.files, sizes, reading=new.reading)
        check_name(entry, new.label, earlier)
        ownership.bring(entry, given, new.paths, new.label)
        draft.say(verb_for(old, entry), entry)
        if old != entry:
            draft.put(entry, {"fields": new.fields})


def _add_sources(draft: Draft, sources: list[NewSource], ownership: Ownership) -> None:
    outcome, earlier = draft.outcome, dict[str, tuple[str, Entry]]()
    place = len(outcome.messages)
    for new in sources:
        check_name(new.entry, new.label, earlier)
        refuse_taken_name(draft.catalog.entries, new.entry, new.label)
        ownership.bring(new.entry, new.given, new.paths, new.label)
    outcome.added, outcome.to_audit = list(earlier), list(earlier)
    # An algorithm is replaced whole, so that none of its repeats comes from an older model.
    replaced = {new.entry.competitor for new in sources}
    for old in draft.catalog.of("algorithm"):
        if old.competitor in replaced and old.name not in earlier:
            draft.drop(old)
            draft.say("Removed", old)
    add_and_align(draft, sources)
    # Only now is it known whether a source differs from what the store had.
    added = [(new.label, entry) for new in sources if (entry := draft.entry(new.entry.role, new.entry.name))]
    before = draft.before.catalog
    outcome.messages[place:place] = (in_words(verb_for(before.source(one.name), one), one) for _, one in added)
    outcome.readings = [(label, entry.reading) for label, entry in added]


def _update_results(draft: Draft, new: pl.DataFrame | None) -> None:
    """Save new results, and drop those that rest on anything that has changed."""
    saved = draft.before.table(RESULTS_TABLE) if draft.catalog.has_results else results.RESULTS.to_frame()
    kept = results.still_holding(saved, draft.catalog)
    if kept.height < saved.height:
        draft.outcome.messages.append("Dropped the saved results that rested on what changed.")
        draft.put_results(kept)
    if new is not None:
        if results.still_holding(new, draft.catalog).height < new.height:
            raise StoreError(
                "The store has changed since this evaluation was made, or holds more than it rests on; "
                "evaluate the store itself."
            )
        draft.put_results(results.merged(kept, new))


def _note_what_else_it_holds(draft: Draft, request: Request, ownership: Ownership) -> None:
    entries = draft.catalog.of("thesaurus", "texts", *SOURCE_ROLES, "judgements")
    others = (entry for entry in entries if entry.path not in ownership.brought)
    draft.outcome.others[:0] = dict.fromkeys(f"the {entry.role} {entry.competitor}" for entry in others)
    if request.text_base is None and draft.text_base != TEXT_BASE:
        draft.outcome.others.append(f"the text base {draft.text_base}")


def _planned(draft: Draft, request: Request, ownership: Ownership) -> Contents:
    if request.text_base is not None:
        draft.text_base = _checked_base(request.text_base)
    for name in request.removals:
        _remove(draft, name)
    _drop_what_is_no_longer_listed(draft, request, ownership)
    if request.thesaurus:
        _add_thesaurus(draft, request.thesaurus, ownership)
    _add_texts(draft, list(request.texts), ownership)
    _add_sources(draft, list(request.sources), ownership)
    if not request.is_whole_study:  # Its figures rest on what it names, and a study file removes its own.
        ownership.refuse_left_over([(new.entry, new.given, new.label) for new in request.sources])
    update_rounds(draft, request, ownership)
    _update_results(draft, request.results)
    if request.is_whole_study:
        _note_what_else_it_holds(draft, request, ownership)
    # If the store holds more than a run's inputs, `into_store` reviews those inputs separately, in memory.
    if not (request.is_whole_study and draft.outcome.others):
        review(draft, request)
    request.questionnaire.close()
    return replace(draft.contents, origins=ownership.origins(draft.catalog.entries))


def commit(backend: Backend, request: Request) -> Outcome:
    outcome = Outcome()

    def plan(before: Contents) -> Contents:
        try:
            return _planned(Draft(before, outcome), request, Ownership(before, backend.path, request.listing))
        except InputError as error:
            if request.questionnaire.with_open_texts and not error.questions:  # The wrong texts may be the cause.
                request.questionnaire.close()
            raise

    def check(planned: Contents) -> None:
        if request.check and not outcome.others:
            request.check(planned)

    with progress("Updating the study"):
        backend.commit(plan, check)
    return outcome


def apply(backend: Backend, request: Request) -> None:
    """Commit the request, and say what was done."""
    commit(backend, request).say()
