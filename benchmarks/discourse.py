"""Scores the local discourse solver beside a keyword rule, and times it and `lore explain`.

    python benchmarks/discourse.py --data PUBLIC [--data …]   # docs/local-models.md lists what it holds
    python benchmarks/discourse.py --export TRACKER_EXPORT

Each project, and each style of invented thread, is judged by a solver that was trained and calibrated
without it. All labels are a model's.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lore_pipelines.cli.evaluate import show_marks
from lore_pipelines.discourse.model.evaluation import EXAM
from lore_pipelines.discourse.model.examples import Lesson, read_public, read_written
from lore_pipelines.discourse.model.schema import Thread
from lore_pipelines.discourse.model.solver import ThreadReader
from lore_pipelines.discourse.model.training import Course
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import Encoder, find_fetched_encoder
from lore_pipelines.llm.encoder.model_files import locate_download
from lore_pipelines.llm.evaluation.report import mark_answers
from lore_pipelines.llm.training import Materials
from lore_pipelines.text.sentences import is_quoted_from
from lore_pipelines.tracker.records import DISCUSSIONS, TRACKER_ITEMS

LORE = Path(sys.executable).with_name("lore")


def validate(lessons: list[Lesson], encoder: Encoder | None) -> None:
    course = Course(lessons, encoder)
    models = {fold: course.fit_types(without=fold) for fold in sorted({each.fold for each in lessons})}
    judged = []
    for fold, types in models.items():
        sharpness = course.find_sharpness({name: model for name, model in models.items() if name != fold})
        reader = ThreadReader(types.sharpen(sharpness), course.fit_evidence(without=fold), encoder)
        own = [each for each in lessons if each.fold == fold]
        judged += zip(own, reader.read([each.example.input for each in own]), strict=True)
    print(f"\n{'With' if encoder else 'Without'} the encoder")
    for sample in ("first", "random", "final", "written"):
        marks = mark_answers(
            EXAM, [(each.example, answer) for each, answer in judged if each.sample == sample]
        )
        scores = f"macro F1 {marks.scores.macro_f1}, keywords {marks.baseline.macro_f1}"
        print(f"{sample}, {marks.examples} threads: {scores}, {marks.measures}")
    print("\nAll real threads that were drawn at random")
    show_marks(mark_answers(EXAM, [(each.example, answer) for each, answer in judged if each.is_random]))


def run(home: Path, *arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([LORE, "--home", home, *map(str, arguments)], capture_output=True, check=True)
    return time.perf_counter() - started


def time_commands(export: Path, root: Path) -> None:
    run(root, "source", "add", "tracker", export)
    for arguments in (["sync"], ["enrich", "discussions"], ["sync"], ["enrich", "discussions"]):
        print(f"lore {' '.join(arguments):29} {run(root, *arguments):.2f} s")
    lake = Home(root).lake
    threads = [thread for each in lake.read_all(DISCUSSIONS) if (thread := Thread.of(each, 5)).notes]
    for encoder in (None, Encoder(locate_download(), root / "new-vectors")):
        started, cpu = time.perf_counter(), time.process_time()
        readings = ThreadReader.load(encoder).read(threads)
        rates = len(threads) / (time.perf_counter() - started), len(threads) / (time.process_time() - cpu)
        name = "with" if encoder else "without"
        print(
            f"{len(threads)} threads {name} the encoder: {rates[0]:.0f} a second, {rates[1]:.0f} a CPU second"
        )
    quoted = sum(
        any(
            note.id == reading.evidence_note_ids[0] and is_quoted_from(reading.summary, note.body)
            for note in each.notes
        )
        for each, reading in zip(threads, readings, strict=True)
    )
    print(f"{quoted} summaries are found in their first evidence note")
    items = list(lake.read_all(TRACKER_ITEMS))
    busiest = statistics.mode(each.item_id for each in lake.read_all(DISCUSSIONS))
    for name, chosen in [
        ("20 items", items[:: len(items) // 20 or 1][:20]),
        (busiest, [i for i in items if i.id == busiest] * 5),
    ]:
        times = [1000 * run(root, "explain", item.entity_type, item.id) for item in chosen]
        print(f"lore explain, {name}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, action="append")
    parser.add_argument("--export", type=Path)
    options = parser.parse_args()
    fetched = find_fetched_encoder() or sys.exit("Run `lore models fetch` first.")
    if options.data:
        found = [*read_public(Materials(fetched, tuple(options.data))), *read_written()]
        validate(found, fetched)
        validate(found, None)
    if options.export:
        with tempfile.TemporaryDirectory() as folder:
            time_commands(options.export, Path(folder))
