"""What the sources that a command has read so far say about which field names each other's texts."""

import polars as pl

from evalgraph.ingest.answers_on_texts import distinct, meets
from evalgraph.ingest.evidence import Known, StudyEvidence
from evalgraph.ingest.questionnaire import Questionnaire, Read
from evalgraph.questions import Answer, Question
from evalgraph.readers.fields import values
from evalgraph.readers.fields.model import FILE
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


class EarlierSources:
    def __init__(self, known: Known, questionnaire: Questionnaire) -> None:
        self._known, self._questionnaire = known, questionnaire
        self._experts: list[tuple[Read, Annotations]] = []  # those whose texts something else could name

    def add_expert(self, read: Read, expert: NamedAnnotations, is_text_given: bool) -> None:
        found = expert.annotations
        self._known.add("expert", expert.name, found.rows["text"], found.rows["concept"])
        if not is_text_given and (found.more.width or _may_go_by_files(found)):
            self._experts.append((read, found))

    def add_algorithm(self, algorithm: NamedAnnotations, evidence: StudyEvidence) -> None:
        texts = algorithm.annotations.rows["text"]
        if self._experts and evidence.texts(texts) is False:
            for read, expert in self._experts:
                self._questionnaire.enter(read, _other_text_columns(expert, algorithm))
        if self._questionnaire.asks_about_texts:
            self._questionnaire.compare_with("algorithm", [texts])

    def close(self) -> None:
        if self._questionnaire.asks_about_texts:
            # A further column may yet turn out to name an expert's texts.
            further = (cells for _, expert in self._experts for cells in expert.more if cells.dtype == pl.String)
            self._questionnaire.compare_with("expert", [*(ids for ids, _ in self._known.of("expert")), *further])
