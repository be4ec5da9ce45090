"""Scores the local discourse solver beside a keyword rule, and times it and `lore explain`.

    python benchmarks/discourse.py --data PUBLIC [--data …]   # docs/local-models.md lists what it holds
    python benchmarks/discourse.py --export TRACKER_EXPORT

Each project, and each style of model-written thread, is scored with a solver that was trained and
calibrated without it. All the threads are model-labelled.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from lore_pipelines.cli.evaluate import show_metrics
from lore_pipelines.discourse.model import training
from lore_pipelines.discourse.model.evaluation import EVALUATION
from lore_pipelines.discourse.model.schema import Thread
from lore_pipelines.discourse.model.solver import DiscourseSolver
from lore_pipelines.home import Home
from lore_pipelines.llm.cross_validation import predict_held_out, train_per_fold
from lore_pipelines.llm.encoder.embeddings import Encoder, find_fetched_encoder
from lore_pipelines.llm.evaluation.report import score_answers
from lore_pipelines.llm.training import TrainingData
from lore_pipelines.text.sentences import is_quoted_from
from lore_pipelines.tracker.records import DISCUSSIONS, TRACKER_ITEMS

LORE = Path(sys.executable).with_name("lore")


def cross_validate(examples: list[training.TrainingExample], encoder: Encoder | None) -> None:
    rows, folds = training.build_training_set(examples, encoder), [each.fold for each in examples]
    types, evidence = (
        train_per_fold(rows, folds, training.train_types),
        train_per_fold(rows, folds, training.train_evidence),
    )
    solvers = {}
    for fold, model in types.items():
        scale = training.calibrate(types, [row for row in rows if row.example.fold != fold])
        solvers[fold] = DiscourseSolver(model.scale_scores(scale), evidence[fold], encoder).solve
    answers = predict_held_out(solvers, [each.input for each in examples], folds)
    answered = list(zip(examples, answers, strict=True))
    print(f"\n{'With' if encoder else 'Without'} the encoder")
    for sample in ("first", "random", "final", "written"):
        metrics = score_answers(EVALUATION, [pair for pair in answered if pair[0].sample == sample])
        scores = f"macro F1 {metrics.scores.macro_f1}, keywords {metrics.baseline.macro_f1}"
        print(f"{sample}, {metrics.examples} threads: {scores}, {metrics.measures}")
    print("\nAll real threads that were drawn at random")
    show_metrics(score_answers(EVALUATION, [pair for pair in answered if pair[0].is_random_sample]))


def time_command(home: Path, *arguments: object) -> float:
    started = time.perf_counter()
    subprocess.run([LORE, "--home", home, *map(str, arguments)], capture_output=True, check=True)
    return time.perf_counter() - started


def time_commands(export: Path, root: Path) -> None:
    time_command(root, "source", "add", "tracker", export)
    for arguments in (["sync"], ["enrich", "discussions"], ["sync"], ["enrich", "discussions"]):
        print(f"lore {' '.join(arguments):29} {time_command(root, *arguments):.2f} s")
    lake = Home(root).lake
    threads = [thread for each in lake.read_all(DISCUSSIONS) if (thread := Thread.of(each, 5)).notes]
    for encoder in (None, find_fetched_encoder(root / "new-vectors")):
        started, cpu = time.perf_counter(), time.process_time()
        answers = DiscourseSolver.load(encoder).solve(threads)
        rates = len(threads) / (time.perf_counter() - started), len(threads) / (time.process_time() - cpu)
        name = "with" if encoder else "without"
        print(
            f"{len(threads)} threads {name} the encoder: {rates[0]:.0f} a second, {rates[1]:.0f} a CPU second"
        )
    quoted = sum(
        any(
            note.id == answer.evidence_note_ids[0] and is_quoted_from(answer.summary, note.body)
            for note in each.notes
        )
        for each, answer in zip(threads, answers, strict=True)
    )
    print(f"{quoted} summaries are found in their first evidence note")
    items = list(lake.read_all(TRACKER_ITEMS))
    busiest = statistics.mode(each.item_id for each in lake.read_all(DISCUSSIONS))
    for name, chosen in [
        ("20 items", items[:: len(items) // 20 or 1][:20]),
        (busiest, [i for i in items if i.id == busiest] * 5),
    ]:
        times = [1000 * time_command(root, "explain", item.entity_type, item.id) for item in chosen]
        print(f"lore explain, {name}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, action="append")
    parser.add_argument("--export", type=Path)
    options = parser.parse_args()
    fetched = find_fetched_encoder() or sys.exit("Run `lore models fetch` first.")
    if options.data:
        examples = training.read_training_examples(TrainingData(fetched, tuple(options.data)))
        cross_validate(examples, fetched)
        cross_validate(examples, None)
    if options.export:
        with tempfile.TemporaryDirectory() as folder:
            time_commands(options.export, Path(folder))
