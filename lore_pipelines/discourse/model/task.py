"""The discourse task's definition: its prompt, the check of its answers, and the choice of local solver."""

from pathlib import Path

from lore_pipelines.discourse.model.schema import Thread, ThreadReading
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.task import InvalidAnswerError, Solve, Task, make_solver
from lore_pipelines.serialization import to_json
from lore_pipelines.text.sentences import cut_middle, shorten

_NOTE_LIMIT = 3000
_SUMMARY_LIMIT = 600


def _render(thread: Thread) -> str:
    notes = [
        {
            "index": index,
            "author": note.author,
            "at": note.created_at,
            "body": cut_middle(note.body, _NOTE_LIMIT),
        }
        | ({"review": note.verdict} if note.verdict else {})
        for index, note in enumerate(thread.shown)
    ]
    return to_json(
        {
            "item": f"{thread.entity_type} {thread.iid}" if thread.entity_type else "chat thread",
            "title": thread.title,
            "kind": thread.kind,
            "opened_by": thread.opener,
            "notes_left_out": len(thread.notes) - len(notes),
            "notes": notes,
        }
    )


def _verify(thread: Thread, answer: ThreadReading) -> ThreadReading:
    """Turns the cited indices into note IDs. Any type but informational needs a note and a summary."""
    shown = dict(enumerate(thread.shown))
    indices = tuple(index for index in dict.fromkeys(answer.evidence_note_indices) if index in shown)
    known = {note.id for note in thread.notes}
    ids = [shown[index].id for index in indices] or [id for id in answer.evidence_note_ids if id in known]
    if answer.analysis_type is not AnalysisType.INFORMATIONAL:
        if not ids:
            raise InvalidAnswerError(f"The answer is {answer.analysis_type}, but cites no note of the thread")
        if not answer.summary.strip():
            raise InvalidAnswerError(f"The answer is {answer.analysis_type}, but has no summary")
    summary = shorten(answer.summary, _SUMMARY_LIMIT)
    return answer.model_copy(
        update={"summary": summary, "evidence_note_indices": indices, "evidence_note_ids": tuple(ids)}
    )


def _load_solver(_: Home, encoder: Encoder | None) -> Solve[Thread, ThreadReading]:
    from lore_pipelines.discourse.model.solver import DiscourseSolver

    return DiscourseSolver.load(encoder).solve


DISCOURSE_TASK = Task(
    name="discourse",
    version=1,
    answer_type=ThreadReading,
    instructions=Path(__file__).with_name("prompt.md").read_text(encoding="utf-8"),
    render=_render,
    verify=_verify,
    solver=lambda home: make_solver(home, "discourse-7", _load_solver),
    max_output_tokens=512,
    label=lambda answer: answer.analysis_type,
)
