"""Scores the local discourse solver beside a keyword rule, and times it and `lore explain`.

    python benchmarks/discourse.py --data PUBLIC [--data …]   # data/training/README.md lists its files
    python benchmarks/discourse.py --export TRACKER_EXPORT

Each project, and each style of model-written thread, is scored with a solver that was trained and
calibrated without it. Decisions are scored twice: as the model answers, and as `lore explain` shows them
once it has weighed the item's ending. All the threads are model-labelled.

What `explain` shows is right only if its quotation says, by itself, what is to be done or not done.
labels/quotations.csv holds that verdict for each quotation that was read, under the start of its SHA-256.
Any other quotation is counted as wrong, and the report says how many there are.
"""

import argparse
import csv
import hashlib
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from pathlib import Path

from lore_pipelines.cli.evaluate import show_metrics
from lore_pipelines.discourse.cards import ThreadAnalysis
from lore_pipelines.discourse.model import training
from lore_pipelines.discourse.model.evaluation import EVALUATION
from lore_pipelines.discourse.model.schema import Thread, ThreadReading
from lore_pipelines.discourse.model.solver import DiscourseSolver
from lore_pipelines.discourse.outcomes import weigh_analysis
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.home import Home
from lore_pipelines.llm.cross_validation import predict_held_out, train_per_fold
from lore_pipelines.llm.encoder.embeddings import Encoder, find_fetched_encoder
from lore_pipelines.llm.evaluation.report import score_answers
from lore_pipelines.llm.linear import LinearModel
from lore_pipelines.llm.training import TrainingData
from lore_pipelines.search.section import Card
from lore_pipelines.sources import Source, save_source
from lore_pipelines.stages.build import build_stage
from lore_pipelines.text.sentences import is_quoted_from
from lore_pipelines.tracker import stages
from lore_pipelines.tracker.cards import HISTORY, Ending
from lore_pipelines.tracker.index import read_index_entries
from lore_pipelines.tracker.prose import strip_links
from lore_pipelines.tracker.records import (
    DISCUSSIONS,
    TRACKER_ITEMS,
    DiscussionKind,
    EntityType,
    make_item_id,
)

LORE = Path(sys.executable).with_name("lore")
QUOTATIONS = Path(__file__).with_name("labels") / "quotations.csv"
MIN_SHOWN_CONFIDENCE = 0.6


Answered = tuple[training.TrainingExample, ThreadReading]


def read_endings(export: Path) -> dict[str, Ending | None]:
    """Returns the ending of each item of an export, by the item's ID."""
    with tempfile.TemporaryDirectory() as folder:
        home = Home.open(folder)
        save_source(home, stages.define_source(Source("tracker", str(export), name=export.name)))
        list(build_stage(home, stages.TRACKER_ITEMS))
        home.ledger.engine.dispose()
        ids = {item.id for item in home.lake.read_all(TRACKER_ITEMS)}
        cards = [each for _, each in read_index_entries(home, export.name, ids) if isinstance(each, Card)]
        return {
            each.id: each.body["ending"]
            for each in cards
            if each.kind == HISTORY and isinstance(each.body, dict)
        }


def show_as_explain(pair: Answered, endings: Mapping[str, Ending | None]) -> Answered:
    """Weighs an answer by the item's ending, as `lore explain` does."""
    example, answer = pair
    thread = example.input
    id = make_item_id(example.fold, thread.entity_type or EntityType.ISSUE, thread.iid or 0)
    if thread.kind is DiscussionKind.REVIEW or id not in endings:
        return pair
    stored = ThreadAnalysis(answer.analysis_type, answer.confidence, answer.summary, [], "local:", "", False)
    shown = weigh_analysis(stored, endings[id])
    update = {
        "analysis_type": AnalysisType(shown.type),
        "confidence": shown.confidence,
        "summary": shown.summary,
    }
    return example, answer.model_copy(update=update)


def answer_held_out(
    rows: list[training.TrainingRow], sentences: Mapping[str, LinearModel], encoder: Encoder | None
) -> list[Answered]:
    examples, folds = [row.example for row in rows], [row.example.fold for row in rows]
    types, evidence = (
        train_per_fold(rows, folds, training.train_types),
        train_per_fold(rows, folds, training.train_evidence),
    )
    solvers = {}
    for fold, model in types.items():
        scale, blend = training.calibrate(types, sentences, [row for row in rows if row.example.fold != fold])
        solver = DiscourseSolver(model.scale_scores(scale), evidence[fold], sentences[fold], blend, encoder)
        solvers[fold] = solver.solve
    return list(
        zip(examples, predict_held_out(solvers, [each.input for each in examples], folds), strict=True)
    )


def hash_quotation(text: str) -> str:
    return hashlib.sha256(strip_links(text).encode()).hexdigest()[:12]


def score_quotations(pairs: list[Answered]) -> str:
    """Scores the shown decisions. One is right if its thread is a decision and its quotation states it."""
    with QUOTATIONS.open(encoding="utf-8", newline="") as file:
        verdicts = {row["quotation"]: row["states_decision"] == "yes" for row in csv.DictReader(file)}
    shown = [
        (example.label == AnalysisType.DECISION, verdicts.get(hash_quotation(answer.summary)))
        for example, answer in pairs
        if answer.analysis_type is AnalysisType.DECISION and answer.confidence >= MIN_SHOWN_CONFIDENCE
    ]
    right, unread = shown.count((True, True)), shown.count((True, None))
    decisions = sum(example.label == AnalysisType.DECISION for example, _ in pairs)
    return (
        f"{right} of {len(shown)} right ({unread} unlabelled), precision {right / (len(shown) or 1):.2f}"
        f" at recall {right / (decisions or 1):.2f}"
    )


def report(answered: list[Answered], endings: Mapping[str, Ending | None]) -> None:
    real = [pair for pair in answered if pair[0].is_random_sample]
    groups = {
        fold: [pair for pair in real if pair[0].fold == fold] for fold in sorted({e.fold for e, _ in real})
    }
    groups["long threads"] = [pair for pair in real if pair[0].sample == "long"]
    groups["conversations"] = [pair for pair in real if pair[0].input.kind is DiscussionKind.CONVERSATION]
    groups["reviews"] = [pair for pair in real if pair[0].input.kind is DiscussionKind.REVIEW]
    groups["all real threads"] = real
    groups["model-written"] = [pair for pair in answered if pair[0].sample == "written"]
    for name, pairs in groups.items():
        alone = score_answers(EVALUATION, pairs)
        decisions = sum(example.label == AnalysisType.DECISION for example, _ in pairs)
        print(
            f"{name}, {len(pairs)} threads, {decisions} decisions: macro F1 {alone.scores.macro_f1}, keywords"
            f" {alone.baseline.macro_f1}; by type, precision {alone.measures['shown_decision_precision']}"
            f" at recall {alone.measures['shown_decision_recall']}"
        )
        if name != "model-written":
            print(f"  as shown: {score_quotations([show_as_explain(pair, endings) for pair in pairs])}")
    print("\nAll real threads that were drawn at random, by the model alone")
    show_metrics(score_answers(EVALUATION, real))


def cross_validate(data: TrainingData) -> None:
    examples, endings = training.read_training_examples(data), dict[str, Ending | None]()
    for project in sorted({each.fold for each in examples if each.is_random_sample}):
        endings |= read_endings(data.locate_public(project))
    sentences: Mapping[str, LinearModel] = {}
    for encoder in (data.encoder, None):
        rows = training.build_training_set(examples, encoder)
        sentences = sentences or train_per_fold(
            rows, [each.fold for each in examples], training.train_sentences
        )
        print(f"\n{'With' if encoder else 'Without'} the encoder")
        report(answer_held_out(rows, sentences, encoder), endings)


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
        cross_validate(TrainingData(fetched, tuple(options.data)))
    if options.export:
        with tempfile.TemporaryDirectory() as folder:
            time_commands(options.export, Path(folder))
