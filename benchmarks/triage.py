"""Measures duplicates, upkeep, severity, tone and types, and the time and memory that triage takes.

    python benchmarks/triage.py duplicates LABELS        # hadoop-issues.csv and hadoop-duplicates.csv
    python benchmarks/triage.py marked-duplicates HOME   # a home that has synced a GitHub tracker
    python benchmarks/triage.py upkeep HOME editorial    # the same, and the labels that mean upkeep there
    python benchmarks/triage.py severity LABELS          # hadoop-issues.csv
    python benchmarks/triage.py tone emotions-train.csv
    python benchmarks/triage.py types LABELS             # issue-types.csv
    python benchmarks/triage.py scale LABELS             # 20,000 issues made from Hadoop's and those

The Hadoop files are from av9ash/gitbugs (CC BY 4.0), and the types are the training split of
nlbse2024/issue-report-classification. The emotions are the training split of
vcu-swim-lab/SE-Emotion-Study.

The rules for duplicates and upkeep were chosen on Hadoop, tlswg/tls13-spec and bitcoin-core/secp256k1.
"""

import csv
import json
import os
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from pathlib import Path

import click
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.pipeline import make_pipeline

from lore_pipelines.home import Home
from lore_pipelines.llm.cross_validation import predict_held_out, train_per_fold
from lore_pipelines.llm.encoder.embeddings import find_fetched_encoder
from lore_pipelines.llm.encoder.model_files import ENCODER, ENGLISH_ENCODER
from lore_pipelines.llm.training import EXAMPLES
from lore_pipelines.tracker.lookup import read_items, scan_threads
from lore_pipelines.tracker.payloads.spreadsheet import read_spreadsheet
from lore_pipelines.tracker.records import TRACKER_ITEMS, TRACKER_THREADS, EntityType
from lore_pipelines.triage.boilerplate import learn_boilerplate
from lore_pipelines.triage.cues import Cues, load_cues
from lore_pipelines.triage.duplicates.candidates import THRESHOLD, compare_items
from lore_pipelines.triage.duplicates.encoding import encode_issues
from lore_pipelines.triage.labels import LabelReader
from lore_pipelines.triage.model.evaluation import EVALUATION, adapt_held_out, choose_fold, read_examples
from lore_pipelines.triage.model.schema import Submission
from lore_pipelines.triage.model.severity import vouch_for_severity
from lore_pipelines.triage.model.solver import IntentSolver
from lore_pipelines.triage.model.training import build_training_set, train_types
from lore_pipelines.triage.records import IssueVector
from lore_pipelines.triage.upkeep import find_upkeep

csv.field_size_limit(2**30)
labels_folder = click.argument("labels", type=click.Path(exists=True, file_okay=False, path_type=Path))
home_folder = click.argument("home", type=click.Path(exists=True, file_okay=False, path_type=Path))

PRIORITIES = {"Blocker": "critical", "Critical": "high", "Major": "medium", "Minor": "low", "Trivial": "low"}
DUPLICATE_MARK = re.compile(
    r"\b(?:dup(?:e|licate[ds]?)?(?: (?:of|by|with|to))?|same (?:issue |problem |bug )?as"
    r"|(?:superseded|subsumed) by|in favou?r of):? (?:issue )?(?:#|https://github.com/([\w./-]+)/issues/)(\d+)",
    re.IGNORECASE,
)


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


@click.group(help=__doc__)
def benchmark():
    pass


@benchmark.command()
@labels_folder
def duplicates(labels):
    """Score duplicates on Hadoop, whose project linked them."""
    drafts = read_spreadsheet((labels / "hadoop-issues.csv").read_bytes(), "hadoop").drafts
    resolved = {draft.item.iid for draft in drafts if draft.item.resolution == "duplicate"}
    linked = {
        frozenset((int(row["Issue id"]), int(other)))
        for row in read_csv(labels / "hadoop-duplicates.csv")
        for other in row["Duplicate id"].split(",")
    }
    items = [replace(draft.item, id=f"hadoop#{draft.item.iid}", resolution=None) for draft in drafts]
    score_duplicates(items, linked, resolved)


@benchmark.command("marked-duplicates")
@home_folder
def marked_duplicates(home):
    """Score duplicates on a synced tracker, whose people marked them in replies. Lore sees no reply."""
    home = Home(home)
    for name in home.lake.list_partitions(TRACKER_ITEMS):
        issues = {item.id: item for item in read_items(home, name) if item.entity_type is EntityType.ISSUE}
        threads = TRACKER_THREADS.to_records(scan_threads(home, name, TRACKER_THREADS.schema.names, issues))
        marked = {
            frozenset((issues[thread.item_id].iid, int(number)))
            for thread in threads
            for note in thread.notes[1:]
            for project, number in DUPLICATE_MARK.findall(note.body)
            if project in ("", name)
        }
        resolved = {item.iid for item in issues.values() if "duplicate" in (item.resolution, *item.labels)}
        print(name)
        score_duplicates(list(issues.values()), marked, resolved)


def score_duplicates(items, marked, resolved):
    """Prints recall beside plain TF-IDF, and the precision of declared duplicates."""
    items = sorted(items, key=lambda item: item.iid)
    positions = {item.iid: position for position, item in enumerate(items)}
    linked = {pair for pair in marked if len(pair) == 2 and pair <= positions.keys()}
    queries = [(first, second) for pair in linked for first in pair for second in pair - {first}]
    print(f"{len(items)} reports, {len(linked)} linked pairs, each asked for in both directions")

    texts = TfidfVectorizer(sublinear_tf=True, stop_words="english").fit_transform(
        f"{item.title} {item.title} {item.body}" for item in items
    )
    cosines = (texts @ texts.T).toarray()
    np.fill_diagonal(cosines, -1)
    found = {
        "plain TF-IDF": [
            (cosines[positions[a]] >= cosines[positions[a], positions[b]]).sum() for a, b in queries
        ]
    }
    encoders = [find_fetched_encoder(model=model) for model in (ENCODER, ENGLISH_ENCODER)]
    if not all(encoders):
        raise click.ClickException("Run `lore models fetch` first.")
    boilerplate = learn_boilerplate(items)
    for name, used in {"Lore, no encoder": [], "Lore": encoders}.items():
        encoded = encode_issues(items, used) if used else ()
        meanings = {id: IssueVector(id, "", model, vector) for id, model, vector in encoded}
        candidates, _ = compare_items(items, boilerplate, meanings)
        ranks = {(each.iid, each.other_iid): each.rank for each in candidates}
        found[name] = [ranks.get(pair, 11) for pair in queries]
    for name, ranked in found.items():
        print(
            f"{name:17}" + "".join(f"  recall@{k} {np.mean(np.array(ranked) <= k):.3f}" for k in (1, 5, 10))
        )

    print("\nCalled duplicates        pairs  linked  linked, or one was resolved as a duplicate")
    rules = {
        f"similarity from {least}": lambda each, least=least: each.similarity >= least
        for least in (0.4, THRESHOLD, 0.8)
    }
    for name, rule in (rules | {"declared by Lore": lambda each: each.is_alike}).items():
        pairs = {frozenset((each.iid, each.other_iid)) for each in candidates if rule(each)}
        right, likely = len(pairs & linked), sum(pair in linked or bool(pair & resolved) for pair in pairs)
        print(f"{name:22}{len(pairs):8}{right:8}{likely:8}")


@benchmark.command()
@home_folder
@click.argument("label", nargs=-1)
def upkeep(home, label):
    """Score `upkeep` against each LABEL of a synced tracker. Lore sees no label."""
    home, labels, cues = Home(home), LabelReader({}), load_cues({})
    items = [item for name in home.lake.list_partitions(TRACKER_ITEMS) for item in read_items(home, name)]
    for kind in EntityType:
        own = [item for item in items if item.entity_type is kind]
        said = np.array([find_upkeep(replace(item, labels=()), labels, cues) is not None for item in own])
        true = np.array([not set(label).isdisjoint(item.labels) for item in own])
        other = np.array([bool(item.labels) for item in own]) & ~true
        groups = {"with the label": true, "with other labels only": other, "with no label": ~true & ~other}
        found = (f"{said[rows].sum()} of {rows.sum()} {name}" for name, rows in groups.items())
        print(f"{kind:6} called upkeep: {', '.join(found)}")


@benchmark.command()
@labels_folder
def severity(labels):
    """Score `local`'s severity against Hadoop's priorities, beside the commonest answer."""
    rows = read_csv(labels / "hadoop-issues.csv")
    readings = IntentSolver.load().solve(
        [Submission(EntityType.ISSUE, e["Summary"], e["Description"]) for e in rows]
    )
    reported = [
        vouch_for_severity(each, row["Summary"], Cues())[0] for each, row in zip(readings, rows, strict=True)
    ]
    truth = [PRIORITIES[row["Priority"]] for row in rows]
    texts = [f"{row['Summary']} {row['Description'][:1500]}" for row in rows]
    answers = {
        "A classifier, in five folds": cross_val_predict(make_classifier(), texts, truth, cv=5),
        "Every severity that the cues give": [each.severity for each in readings],
        "Reported by Lore": reported,
    }
    compare_with_commonest(truth, answers)


@benchmark.command()
@click.argument("emotions", type=click.Path(exists=True, dir_okay=False, path_type=Path))
def tone(emotions):
    """Score `local`'s tone against people's labels of emotion, beside the commonest answer."""
    rows = read_csv(emotions)
    truth, texts = list(map(to_tone, rows)), [row["comment"] for row in rows]
    readings = IntentSolver.load().solve([Submission(EntityType.ISSUE, "", text) for text in texts])
    projects = [row["repo"] for row in rows]
    held_out = cross_val_predict(make_classifier(), texts, truth, groups=projects, cv=LeaveOneGroupOut())
    answers = {"A classifier, each project left out": held_out, "Lore": [each.tone for each in readings]}
    compare_with_commonest(truth, answers)


def to_tone(row):
    if row["Anger"] == "1":
        return "frustrated"
    if "Confusion" in row["Emotion 2"]:
        return "confused"
    return "enthusiastic" if "1" in (row["Joy"], row["Love"]) else "neutral"


def make_classifier():
    return make_pipeline(
        TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, min_df=2),
        LogisticRegression(C=10, max_iter=500),
    )


def compare_with_commonest(truth, answers):
    """Prints how often each answer is right, and how often the commonest one is on the same items."""
    commonest, truth = Counter(truth).most_common(1)[0][0], np.array(truth)
    for name, given in answers.items():
        given = np.array([str(each or "") for each in given])
        print(f"{name:38} items  right  always {commonest}")
        groups = {
            "all answers": given != "",
            **{value: given == value for value in sorted(set(given) - {""})},
        }
        for value, rows in groups.items():
            right, guessed = np.mean(given[rows] == truth[rows]), np.mean(truth[rows] == commonest)
            print(f"  {value:35}{rows.sum():7}{right:7.3f}{guessed:7.3f}")


def train_solver(rows):
    return replace(IntentSolver.load(), types=train_types(rows)).solve


def train_tf_idf(examples):
    """Returns a plain TF-IDF classifier, as a function from submissions to labels."""

    def to_texts(submissions):
        return [f"{each.title} {each.body}" for each in submissions]

    model = make_classifier()
    model.fit(to_texts(each.input for each in examples), [min(each.labels) for each in examples])
    return lambda submissions: model.predict(to_texts(submissions))


def score(name, examples, predicted, confidences=None):
    """Prints the macro F1 of each project and their mean, which is how NLBSE'24 scores."""
    truth = np.array([min(each.labels) for each in examples])
    groups = np.array([each.group for each in examples])
    predicted = np.array(predicted)
    scores = [
        f1_score(truth[in_group], predicted[in_group], labels=sorted(set(truth)), average="macro")
        for in_group in (groups == group for group in sorted(set(groups)))
    ]
    line = f"{name:52}{np.mean(scores):.3f}  ({' '.join(f'{each:.2f}' for each in scores)})"
    if confidences:
        near = abs(np.array(confidences) - 0.8) <= 0.1
        line += f"  right at confidence 0.7-0.9: {np.mean((truth == predicted)[near]):.2f}"
    print(line, flush=True)


def score_answers(name, examples, answers):
    predictions = list(map(EVALUATION.to_prediction, (each.input for each in examples), answers))
    labels = [min(each.labels) for each in predictions]
    score(name, examples, labels, [each.confidence for each in predictions])


@benchmark.command()
@labels_folder
def types(labels):
    """Score issue types on five folds per project, training the shipped model again without each fold."""
    public, written = read_examples(labels / "issue-types.csv"), read_examples(EXAMPLES / "issue_types.csv")
    rows = build_training_set([*public, *written], None)
    inputs, cues = [each.input for each in public], load_cues({})
    folds, projects = list(map(choose_fold, inputs)), [each.group for each in public]
    never_held_out = [None] * len(written)
    score("keywords", public, [min(EVALUATION.baseline(each)) for each in inputs])

    solvers = {}
    for project in set(projects):
        examples = [each for each in public if each.group == project]
        by_fold = train_per_fold(examples, [choose_fold(each.input) for each in examples], train_tf_idf)
        solvers |= {(project, fold): solve for fold, solve in by_fold.items()}
    predicted = predict_held_out(solvers, inputs, list(zip(projects, folds, strict=True)))
    score("TF-IDF, one model a project", public, predicted)

    def train_adapting_solver(training_rows):
        shipped = dict(zip(public, train_solver(training_rows)(inputs), strict=True))
        answered = [(each, shipped[each]) for each in public]
        return lambda tests: adapt_held_out(answered, [(each, shipped[each]) for each in tests], cues)

    solvers = train_per_fold(rows, folds + never_held_out, train_adapting_solver)
    score_answers("Lore, with the project's labels", public, predict_held_out(solvers, public, folds))

    solvers = train_per_fold(rows, projects + never_held_out, train_solver)
    answers = predict_held_out(solvers, inputs, projects)
    answered = list(zip(public, answers, strict=True))
    adapted = adapt_held_out(answered, answered, cues)
    score_answers("Lore, project left out of the shipped model", public, adapted)
    score_answers("Lore, project left out and no labels", public, answers)

    score_written("no encoder", rows[: len(public)], rows[len(public) :])
    if encoder := find_fetched_encoder():
        score_written("encoder", build_training_set(public, encoder), build_training_set(written, encoder))


def score_written(name, public_rows, written_rows):
    """Scores the model-written examples on five folds. The public examples are always trained on."""
    folds = [choose_fold(example.input) for example, _ in written_rows]
    models = train_per_fold(written_rows, folds, lambda others: train_types([*public_rows, *others]))
    held_out = [
        models[fold].predict(features) for (_, features), fold in zip(written_rows, folds, strict=True)
    ]
    predicted = [max(each, key=each.get).replace("support", "question") for each in held_out]
    score(f"model-written (en, zh), {name}", [example for example, _ in written_rows], predicted)


def invent_issues(labels, count):
    """Yields real reports, each with a sentence of another added so that no two share a stored answer."""
    reports = [(row["title"], row["body"], row["label"]) for row in read_csv(labels / "issue-types.csv")]
    reports += [(row["Summary"], row["Description"], None) for row in read_csv(labels / "hadoop-issues.csv")]
    rng = random.Random(0)
    for number in range(1, count + 1):
        (title, body, label), other = reports[number % len(reports)], rng.choice(reports)
        yield {
            "number": number,
            "title": f"{title} {' '.join(other[0].split()[:3])}",
            "body": f"{body}\n\n{other[0]}",
            "state": rng.choice(["open", "closed"]),
            "labels": [{"name": label}] if label and rng.random() < 0.5 else [],
            "user": {"login": f"user{rng.randrange(3000)}"},
            "created_at": f"2025-{1 + number * 11 // count:02}-{rng.randint(1, 28):02}T09:00:00Z",
            "html_url": f"https://github.example/acme/large/issues/{number}",
        }


@benchmark.command()
@labels_folder
@click.option("--issues", default=20_000, show_default=True)
def scale(labels, issues):
    """Time the commands that a user runs, from adding the export to the triage report."""
    with tempfile.TemporaryDirectory() as folder:
        export = Path(folder) / "issues.jsonl"
        export.write_text("\n".join(map(json.dumps, invent_issues(labels, issues))), encoding="utf-8")
        lore = Path(sys.executable).with_name("lore")
        environment = os.environ | {"LORE_HOME": f"{folder}/home"}
        for command in (["source", "add", "tracker", export], ["sync"], ["enrich", "issues"], ["triage"]):
            started, before = time.monotonic(), resource.getrusage(resource.RUSAGE_CHILDREN)
            subprocess.run([lore, *command], env=environment, check=True, stdout=subprocess.DEVNULL)
            used = resource.getrusage(resource.RUSAGE_CHILDREN)
            cpu = used.ru_utime + used.ru_stime - before.ru_utime - before.ru_stime
            seconds, peak = time.monotonic() - started, used.ru_maxrss / 1024
            print(f"{command[0]:8}{seconds:6.0f} s{cpu:6.0f} CPU s   peak so far {peak:.0f} MB", flush=True)


if __name__ == "__main__":
    benchmark()
