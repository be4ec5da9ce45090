"""Labelled threads: the files of `lore eval discourse`, and the training examples."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.discourse.model.schema import Thread
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.home import Home
from lore_pipelines.llm.evaluation.definition import Example
from lore_pipelines.llm.evaluation.labelled_rows import LabelledRow, read_rows
from lore_pipelines.llm.training import EXAMPLES, TrainingData
from lore_pipelines.sources import Source, save_source
from lore_pipelines.stages.build import build_stage
from lore_pipelines.tracker import records, stages
from lore_pipelines.tracker.records import DiscussionKind, EntityType, Note

LABELS = tuple(each.value for each in AnalysisType)


@dataclass(frozen=True, kw_only=True)
class TrainingExample(Example[Thread]):
    fold: str
    """The thread's project or, if it is model-written, its writing style in every language."""
    sample: str
    """How it was chosen: `first` for discourse.jsonl, `written`, or a name from data/training/README.md."""

    @property
    def label(self) -> str:
        return min(self.labels)

    @property
    def is_random_sample(self) -> bool:
        return self.sample not in ("written", "disputed")


def read_examples(path: Path) -> list[Example[Thread]]:
    """Reads labelled threads. A note's ID is its position, and `detail` is the evidence note's, if given."""
    return [
        Example(
            _read_thread(row),
            frozenset([row.get_label("label", LABELS)]),
            row.get_text("project"),
            row.get_text("evidence"),
        )
        for row in read_rows(path, ["notes", "label"])
    ]


def read_training_examples(data: TrainingData) -> list[TrainingExample]:
    """Returns the labelled public threads, followed by the model-written ones."""
    examples = []
    for each in read_examples(data.locate_public("discourse.jsonl")):
        project = each.group.rpartition("/")[2]
        examples.append(
            TrainingExample(each.input, each.labels, project, each.detail, fold=project, sample="first")
        )
    # Each CSV file holds the labels for the tracker export that it is named after.
    for path in sorted(data.examples_folder.glob("discourse/*.csv")):
        examples += _attach_labels(path, _read_export(data.locate_public(path.stem)))
    return [*examples, *read_written_examples(data.examples_folder)]


def read_written_examples(folder: Path = EXAMPLES) -> list[TrainingExample]:
    return [
        TrainingExample(**vars(example), fold=path.stem.rpartition("-")[2], sample="written")
        for path in sorted(folder.glob("discourse/*.jsonl"))
        for example in read_examples(path)
    ]


def _read_export(path: Path) -> dict[str, Thread]:
    """Returns a tracker export's threads by ID, without the project's name: `#4`, `!7` or `!7/123`."""
    with tempfile.TemporaryDirectory() as folder:
        home = Home.open(folder)
        save_source(home, stages.define_source(Source("tracker", str(path), name=path.name)))
        for stage in (stages.TRACKER_ITEMS, stages.DISCUSSIONS):
            list(build_stage(home, stage))
        home.ledger.engine.dispose()
        discussions = home.lake.read_all(records.DISCUSSIONS)
        return {each.id.removeprefix(path.name): Thread.of(each, window=5) for each in discussions}


def _attach_labels(path: Path, threads: dict[str, Thread]) -> Iterator[TrainingExample]:
    for row in read_rows(path, ["thread", "label", "evidence", "sample"]):
        if (thread := threads.get(row.get_text("thread"))) is None:
            raise row.make_error("the export has no such thread")
        labels = frozenset([row.get_label("label", list(AnalysisType))])
        evidence = thread.notes[int(row.get_text("evidence"))]
        yield TrainingExample(
            thread, labels, path.stem, evidence.id, fold=path.stem, sample=row.get_text("sample")
        )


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
