"""The operations that a Proposed Change can be. Each applies to the Matter of its set."""

from dataclasses import dataclass
from datetime import date
from typing import ClassVar

from lore_pipelines.matters.enums import MatterPriority, MatterStatus, TaskStatus, to_words
from lore_pipelines.text.reasons import Reason


@dataclass(frozen=True)
class CreateMatter:
    name: ClassVar[str] = "create_project_matter"
    project_code: str
    matter_type: str
    title: str
    priority: MatterPriority


@dataclass(frozen=True)
class LinkCommunication:
    name: ClassVar[str] = "link_communication_to_matter"
    subject: str
    sender: str
    sent_on: date | None


@dataclass(frozen=True)
class LinkDocument:
    name: ClassVar[str] = "link_document_to_matter"
    filename: str
    sha256: str


@dataclass(frozen=True)
class SetDeadline:
    name: ClassVar[str] = "set_matter_deadline"
    deadline: date
    was: date | None


@dataclass(frozen=True)
class AddMilestone:
    name: ClassVar[str] = "add_matter_milestone"
    title: str
    due: date


@dataclass(frozen=True)
class CreateTask:
    name: ClassVar[str] = "create_task"
    title: str
    due: date | None


@dataclass(frozen=True)
class CompleteTask:
    name: ClassVar[str] = "complete_task"
    task_id: int
    title: str
    status: TaskStatus
    """`done`, or `cancelled` if the request was withdrawn."""


@dataclass(frozen=True)
class MoveTask:
    name: ClassVar[str] = "move_task"
    task_id: int
    title: str
    due: date | None
    was: date | None


@dataclass(frozen=True)
class UpdateSummary:
    name: ClassVar[str] = "update_matter_summary"
    summary: str
    was: str


@dataclass(frozen=True)
class SetStatus:
    name: ClassVar[str] = "set_matter_status"
    status: MatterStatus
    was: MatterStatus


Operation = (
    CreateMatter
    | LinkCommunication
    | LinkDocument
    | SetDeadline
    | AddMilestone
    | CreateTask
    | CompleteTask
    | MoveTask
    | UpdateSummary
    | SetStatus
)


@dataclass(frozen=True)
class Change:
    operation: Operation
    communication_id: str
    reason: Reason
    evidence: str = ""
    """A quotation from the Communication."""
    is_declined: bool = False
    """Whether a person has rejected it before, in whichever item."""


def describe(operation: Operation) -> str:
    match operation:
        case CreateMatter(project, matter_type, title, _):
            return f'Create the Matter "{title}" ({to_words(matter_type)}) in {project}'
        case LinkCommunication(subject, sender, day):
            return f'Link the mail "{subject}" from {sender}' + (f", {day}" if day else "")
        case LinkDocument(filename, _):
            return f"File {filename} as a Document"
        case SetDeadline(deadline, was):
            return f"Move the deadline from {was} to {deadline}" if was else f"Set the deadline to {deadline}"
        case AddMilestone(title, due):
            return f"Add a Milestone on {due}: {title}"
        case CreateTask(title, due):
            return f"Add a Task{f' due {due}' if due else ''}: {title}"
        case CompleteTask(id, title, status):
            return f"Mark Task {id} as {status}: {title}"
        case MoveTask(id, title, due, was):
            return f"Move Task {id} from {was or 'no date'} to {due or 'no date'}: {title}"
        case UpdateSummary(summary, _):
            return f"Set the summary: {summary}"
        case SetStatus(status, was):
            return f"Change the status from {to_words(was)} to {to_words(status)}"
