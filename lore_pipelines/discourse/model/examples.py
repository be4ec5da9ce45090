"""Gathers the labelled threads that the solver is trained and measured on."""

import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from lore_pipelines.discourse.model.evaluation import read_threads
from lore_pipelines.discourse.model.schema import Thread
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.home import Home
from lore_pipelines.llm.evaluation.definition import Example
from lore_pipelines.llm.evaluation.labelled_rows import read_rows
from lore_pipelines.llm.training import EXAMPLES, Materials
from lore_pipelines.sources import Source, save_source
from lore_pipelines.stages.build import build_stage
from lore_pipelines.tracker import records, stages

FOLDER = EXAMPLES / "discourse"


@dataclass(frozen=True)
class Lesson:
    example: Example[Thread]
    fold: str
    """What is left out with it: its project, or its style of writing in every language."""
    sample: str
    """`first` for discourse.jsonl, `written`, or one of the names in data/training/README.md."""

    @property
    def label(self) -> str:
        return min(self.example.labels)

    @property
    def is_random(self) -> bool:
        return self.sample not in ("written", "disputed")


def read_written() -> list[Lesson]:
    return [
        Lesson(example, path.stem.rpartition("-")[2], "written")
        for path in sorted(FOLDER.glob("*.jsonl"))
        for example in read_threads(path)
    ]


def read_public(materials: Materials) -> list[Lesson]:
    """Each CSV file holds labels for the tracker export that it is named after."""
    lessons = []
    for example in read_threads(materials.locate("discourse.jsonl")):
        project = example.group.rpartition("/")[2]
        lessons.append(Lesson(replace(example, group=project), project, "first"))
    for labels in sorted(FOLDER.glob("*.csv")):
        lessons += _attach_labels(labels, _read_export(materials.locate(labels.stem)))
    return lessons


def _read_export(path: Path) -> dict[str, Thread]:
    """Its threads by their IDs, without the project's name: `#4`, `!7` or `!7/123`."""
    with tempfile.TemporaryDirectory() as folder:
        home = Home.open(folder)
        save_source(home, stages.define_source(Source("tracker", str(path), name=path.name)))
        for stage in (stages.TRACKER_ITEMS, stages.DISCUSSIONS):
            list(build_stage(home, stage))
        home.ledger.engine.dispose()
        found = home.lake.read_all(records.DISCUSSIONS)
        return {each.id.removeprefix(path.name): Thread.of(each, window=5) for each in found}


def _attach_labels(path: Path, threads: dict[str, Thread]) -> Iterator[Lesson]:
    for row in read_rows(path, ["thread", "label", "evidence", "sample"]):
        if (thread := threads.get(row.get_text("thread"))) is None:
            raise row.refuse("the export has no such thread")
        labels = frozenset([row.get_label("label", list(AnalysisType))])
        deciding = thread.notes[int(row.get_text("evidence"))]
        yield Lesson(Example(thread, labels, path.stem, deciding.id), path.stem, row.get_text("sample"))
