"""How `lore eval discourse` reads labelled threads, and scores a backend on them."""

import re
from collections.abc import Sequence
from pathlib import Path

from lore_pipelines.discourse.model import WEIGHTS
from lore_pipelines.discourse.model.schema import Thread, ThreadReading
from lore_pipelines.discourse.model.task import DISCOURSE_TASK
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.llm.evaluation.definition import Evaluation, Example, LabelledRow, Prediction, read_rows
from lore_pipelines.tracker.records import DiscussionKind, EntityType, Note

_MIN_SHOWN_CONFIDENCE = 0.6
_KEYWORDS = {
    AnalysisType.DECISION: r"let's go with|agreed|approved|decided",
    AnalysisType.CONSENSUS: r"\+1|lgtm",
    AnalysisType.OPEN_DEBATE: r"\bbut\b|alternatively|i disagree",
    AnalysisType.QUESTION_ANSWERED: r"\?.*\0",
    AnalysisType.INFORMATIONAL: "",
}

LABELS = tuple(each.value for each in AnalysisType)


def read_examples(path: Path) -> list[Example[Thread]]:
    """Reads labelled threads. A note's ID is its position, and `detail` is the evidence note's, if given."""
    examples = []
    for row in read_rows(path, ["notes", "label"]):
        thread, labels = _read_thread(row), frozenset([row.get_label("label", LABELS)])
        examples.append(Example(thread, labels, row.get_text("project"), row.get_text("evidence")))
    return examples


def _read_thread(row: LabelledRow) -> Thread:
    given = row.fields["notes"]
    if not (isinstance(given, list) and given and all(isinstance(note, dict) for note in given)):
        raise row.make_error('notes must be a JSON list of {"author": …, "body": …}')
    notes = [
        Note(str(index), str(note.get("author") or "") or None, None, str(note.get("body") or ""))
        for index, note in enumerate(given)
    ]
    if not (speech := tuple(note for note in notes if note.is_speech)):
        raise row.make_error("no note has a body")
    entity_type, kind = EntityType.ISSUE, DiscussionKind.CONVERSATION
    if row.get_text("entity_type"):
        entity_type = EntityType(row.get_label("entity_type", list(EntityType), {"pr": "mr"}))
    if row.get_text("kind"):
        kind = DiscussionKind(row.get_label("kind", list(DiscussionKind)))
    iid = int(number) if (number := row.get_text("iid")).isdecimal() else 0
    return Thread(entity_type, iid, row.get_text("title"), kind, notes[0].author, speech)


def _match_keywords(thread: Thread) -> frozenset[str]:
    text = "\0".join(note.body.lower() for note in thread.notes)
    return frozenset([next(name for name, words in _KEYWORDS.items() if re.search(words, text, re.DOTALL))])


def _measure(answered: Sequence[tuple[Example[Thread], ThreadReading | None]]) -> dict[str, float | None]:
    """Scores the decisions that are confident enough to be shown, and how often the right note is cited."""
    decisions = sum(AnalysisType.DECISION in example.labels for example, _ in answered)
    valid = [(example, answer) for example, answer in answered if answer]
    shown = [
        AnalysisType.DECISION in example.labels
        for example, answer in valid
        if answer.analysis_type is AnalysisType.DECISION and answer.confidence >= _MIN_SHOWN_CONFIDENCE
    ]
    cited = [
        example.detail in answer.evidence_note_ids
        for example, answer in valid
        if example.detail and answer.analysis_type in example.labels - {AnalysisType.INFORMATIONAL}
    ]
    return {
        "shown_decision_precision": round(sum(shown) / len(shown), 4) if shown else None,
        "shown_decision_recall": round(sum(shown) / decisions, 4) if decisions else None,
        "evidence_cited": round(sum(cited) / len(cited), 4) if cited else None,
    }


EVALUATION = Evaluation(
    name="discourse",
    task=DISCOURSE_TASK,
    labels=LABELS,
    read_examples=read_examples,
    to_prediction=lambda _, answer: Prediction(frozenset([answer.analysis_type.value]), answer.confidence),
    baseline=_match_keywords,
    weights=WEIGHTS,
    measure=_measure,
)
