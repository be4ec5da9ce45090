"""How `lore eval discourse` reads labelled threads and scores the answers."""

import re
from collections.abc import Sequence
from pathlib import Path

from lore_pipelines.discourse.model.schema import Thread, ThreadReading
from lore_pipelines.discourse.model.task import DISCOURSE_TASK
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.llm.evaluation.definition import Exam, Example, Guess
from lore_pipelines.llm.evaluation.labelled_rows import LabelledRow, read_rows
from lore_pipelines.tracker.records import DiscussionKind, EntityType, Note

SEEN = Path(__file__).with_name("weights") / "seen.txt"

_LABELS = tuple(each.value for each in AnalysisType)
_SHOWN_FROM = 0.6
_KEYWORDS = {
    AnalysisType.DECISION: r"let's go with|agreed|approved|decided",
    AnalysisType.CONSENSUS: r"\+1|lgtm",
    AnalysisType.OPEN_DEBATE: r"\bbut\b|alternatively|i disagree",
    AnalysisType.QUESTION_ANSWERED: r"\?.*\0",
    AnalysisType.INFORMATIONAL: "",
}


def read_threads(path: Path) -> list[Example[Thread]]:
    """A note's ID is its position, and an example's `detail` is that of the deciding note, if given."""
    return [
        Example(
            _read_thread(row),
            frozenset([row.get_label("label", _LABELS)]),
            row.get_text("project"),
            row.get_text("evidence"),
        )
        for row in read_rows(path, ["notes", "label"])
    ]


def _read_thread(row: LabelledRow) -> Thread:
    given = row.fields["notes"]
    if not (isinstance(given, list) and given and all(isinstance(note, dict) for note in given)):
        raise row.refuse('notes must be a JSON list of {"author": …, "body": …}')
    notes = [
        Note(str(place), str(note.get("author") or "") or None, None, str(note.get("body") or ""))
        for place, note in enumerate(given)
    ]
    if not (speech := tuple(note for note in notes if note.is_speech)):
        raise row.refuse("no note has a body")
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
    decisions = sum(AnalysisType.DECISION in example.labels for example, _ in answered)
    read = [(example, reading) for example, reading in answered if reading]
    shown = [
        AnalysisType.DECISION in example.labels
        for example, reading in read
        if reading.analysis_type is AnalysisType.DECISION and reading.confidence >= _SHOWN_FROM
    ]
    cited = [
        example.detail in reading.evidence_note_ids
        for example, reading in read
        if example.detail and reading.analysis_type in example.labels - {AnalysisType.INFORMATIONAL}
    ]
    return {
        "shown_decision_precision": round(sum(shown) / len(shown), 4) if shown else None,
        "shown_decision_recall": round(sum(shown) / decisions, 4) if decisions else None,
        "evidence_cited": round(sum(cited) / len(cited), 4) if cited else None,
    }


EXAM = Exam(
    name="discourse",
    task=DISCOURSE_TASK,
    labels=_LABELS,
    read=read_threads,
    guess=lambda _, reading: Guess(frozenset([reading.analysis_type.value]), reading.confidence),
    baseline=_match_keywords,
    measure=_measure,
    seen=SEEN,
)
