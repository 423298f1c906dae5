"""What the sources that a command has read so far say about which field has each other's texts or concepts."""

from functools import cached_property

import polars as pl

from evalgraph.ingest.answers_on_texts import distinct, meets
from evalgraph.ingest.evidence import Known, StudyEvidence, loose
from evalgraph.ingest.questionnaire import Questionnaire, Read
from evalgraph.options.reading import ReadingOptions
from evalgraph.questions import Answer, Question
from evalgraph.readers.fields import values
from evalgraph.readers.fields.model import FILE, SAMPLE_SIZE
from evalgraph.readers.rows import Annotations
from evalgraph.readers.sources import NamedAnnotations


def _may_go_by_files(expert: Annotations) -> bool:
    """A format with fixed roles takes no --text-column, and never goes by a text's words."""
    has_fields = expert.reading.field("text") or values.is_phrases(expert.rows["text"].head(200))
    return bool(has_fields) and expert.rows["file"].n_unique() > 1


def _other_text_columns(expert: Annotations, algorithm: NamedAnnotations) -> list[Question]:
    """Ask which of the expert's columns has the text ids. The mismatch shows only once an algorithm is read."""
    texts = algorithm.annotations.rows["text"].unique()
    fitting = [cells for cells in expert.more if cells.is_in(texts.implode()).any() and not values.is_yes_or_no(cells)]
    answers = [Answer.of(values.examples(cells), text_column=cells.name) for cells in fitting]
    own, files = (distinct(expert.rows[name]) for name in ("text", "file"))
    if _may_go_by_files(expert) and meets(files, [texts]) and not meets(texts, [own]):
        answers.append(Answer.of("each file is a text", text_column=FILE))
    text = f"its texts ({values.examples(expert.rows['text'])}) are not those of {algorithm.label}. What names them?"
    return [Question(text, tuple(answers), is_about_ids=True)] * bool(answers)


class _FurtherIds:
    """An expert's further columns of ids, which are collected once for all algorithms."""

    def __init__(self, expert: Annotations) -> None:
        self._expert = expert

    @cached_property
    def _columns(self) -> list[tuple[pl.Series, set[str]]]:
        strings = (cells for cells in self._expert.more if cells.dtype == pl.String)
        return [(cells, values.ids_in(cells)) for cells in strings if values.is_like_ids(cells.head(200))]

    def questions_beside(self, algorithm: NamedAnnotations) -> list[Question]:
        """Ask whether the expert's concepts are in another column, if only that has any of the algorithm's."""
        own, field = self._expert.rows["concept"], self._expert.reading.field("concept")
        if not (field and self._columns):
            return []
        theirs = values.ids_in(algorithm.annotations.rows["concept"].head(SAMPLE_SIZE))
        fitting = [cells for cells, ids in self._columns if 5 * len(theirs & ids) > len(theirs)]
        if not fitting or not set(map(loose, theirs)).isdisjoint(map(loose, values.ids_in(own))):
            return []
        answers = (Answer.of(values.examples(one), concept_column=one.name) for one in (*fitting, own.alias(field)))
        text = f"`{field}` has none of the concepts of {algorithm.label}. Which field is the concept?"
        return [Question(text, tuple(answers), is_about_ids=True)]


class EarlierSources:
    def __init__(self, known: Known, questionnaire: Questionnaire) -> None:
        self._known, self._questionnaire = known, questionnaire
        self._experts: list[tuple[Read, Annotations]] = []  # those whose texts something else could name
        self._with_further: list[tuple[Read, _FurtherIds]] = []  # those whose concepts something else could hold

    def add_expert(self, read: Read, expert: NamedAnnotations, options: ReadingOptions) -> None:
        found, is_text_given = expert.annotations, bool(options.text_column)
        if found.more.width and not (options.concept_column or options.select):
            self._with_further.append((read, _FurtherIds(found)))
        self._known.add("expert", expert.name, found.rows["text"], found.rows["concept"])
        if not is_text_given and (found.more.width or _may_go_by_files(found)):
            self._experts.append((read, found))

    def add_algorithm(self, algorithm: NamedAnnotations, evidence: StudyEvidence) -> None:
        texts = algorithm.annotations.rows["text"]
        if self._experts and evidence.texts(texts) is False:
            for read, expert in self._experts:
                self._questionnaire.enter(read, _other_text_columns(expert, algorithm))
        if self._with_further and self._known.thesaurus is None:  # A thesaurus has ruled such a field out already.
            for read, further in self._with_further:
                self._questionnaire.enter(read, further.questions_beside(algorithm))
        if self._questionnaire.asks_about_texts:
            self._questionnaire.compare_with("algorithm", [texts])

    def close(self) -> None:
        if self._questionnaire.asks_about_texts:
            # A further column may yet turn out to name an expert's texts.
            further = (cells for _, expert in self._experts for cells in expert.more if cells.dtype == pl.String)
            self._questionnaire.compare_with("expert", [*(ids for ids, _ in self._known.of("expert")), *further])
