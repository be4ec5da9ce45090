"""Scores the models that read commit messages. Each project is held out of training in turn.

    python benchmarks/commit_reasons.py commit-reasons.csv
    python benchmarks/commit_reasons.py commit-reasons.csv --decisions PUBLIC...

The first scores whether a message says why. The second scores the decisions and their reasons against
data/training/decision_changes.csv, and needs the folders that `python -m lore_pipelines.train` takes.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from lore_pipelines.cli.evaluate import show_metrics
from lore_pipelines.decisions.model.evaluation import EVALUATION, read_examples
from lore_pipelines.decisions.model.facts import LOCAL_THRESHOLD, is_worth_knowing
from lore_pipelines.decisions.model.labels import read_labels
from lore_pipelines.decisions.model.solver import DecisionSolver
from lore_pipelines.decisions.model.training import train_decision, train_reason, train_why
from lore_pipelines.decisions.parsers.prose import list_sentences
from lore_pipelines.llm.cross_validation import predict_held_out, train_per_fold
from lore_pipelines.llm.evaluation.report import score_answers
from lore_pipelines.llm.training import TrainingData
from lore_pipelines.text.sentences import is_quoted_from


def score_why(path):
    examples = read_examples(path)
    projects = [example.group for example in examples]
    solvers = train_per_fold(
        examples, projects, lambda rest: replace(DecisionSolver.load(), why=train_why(rest)).solve_why
    )
    answers = predict_held_out(solvers, [example.input for example in examples], projects)
    show_metrics(score_answers(EVALUATION, list(zip(examples, answers, strict=True))))


def train_solver(labelled):
    reason = train_reason(labelled)
    return replace(DecisionSolver.load(), reason=reason, decision=train_decision(labelled, reason)).solve


def quotes_reason(label, decision):
    sentences = list_sentences(label.message.title, label.message.body)
    marked = [each.text for each in sentences if each.position in (label.reasons or ())]
    return any(is_quoted_from(reason, text) for reason in decision.reasons for text in marked)


def report(name, answered, threshold=LOCAL_THRESHOLD, has_facts=True):
    found = [
        (label, each)
        for label, each in answered
        if each and is_worth_knowing(each, label.message.title, label.commits if has_facts else (), threshold)
    ]
    worthy = [(label, each) for label, each in found if label.is_decision]
    right = sum(quotes_reason(*pair) for pair in worthy)
    empty = sum(not each.reasons for _, each in worthy)
    decisions, count = sum(label.is_decision for label, _ in answered), max(len(found), 1)
    print(
        f"{name:28}{len(found):6}{len(worthy) / count:7.2f}{(right + empty) / count:7.2f}"
        f"{len(worthy) / max(decisions, 1):8.2f}{right:7}{empty:6}{len(worthy) - right - empty:7}"
    )


def score_decisions(labelled):
    solvers = train_per_fold(labelled, [each.project for each in labelled], train_solver)
    labels = [each for each in labelled if each.project]
    answers = predict_held_out(solvers, [each.message for each in labels], [each.project for each in labels])
    answered = [(label, answer.decision) for label, answer in zip(labels, answers, strict=True)]
    print(
        "`worth` is the share of those found that are decisions. `good` also needs the right reason or none."
    )
    print(f"{'':28} found  worth   good  recall  right  none  wrong")
    for project in solvers:
        report(project, [pair for pair in answered if pair[0].project == project])
    report("all", answered)
    report("the random sample", [pair for pair in answered if pair[0].is_random])
    report("all, by the message alone", answered, has_facts=False)
    for threshold in (0.6, 0.7, 0.9, 0.95):
        report(f"all, from {threshold}", answered, threshold)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path)
    parser.add_argument("--decisions", type=Path, nargs="+", metavar="PUBLIC")
    options = parser.parse_args()
    if options.decisions:
        score_decisions(read_labels(TrainingData(None, (options.labels.parent, *options.decisions))))
    else:
        score_why(options.labels)
