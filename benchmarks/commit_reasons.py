"""Scores the model of whether a commit message says why. Each project is held out of training in turn.

python benchmarks/commit_reasons.py commit-reasons.csv
"""

import argparse
from dataclasses import replace
from pathlib import Path

from lore_pipelines.cli.evaluate import show_metrics
from lore_pipelines.decisions.model.evaluation import EVALUATION, read_examples
from lore_pipelines.decisions.model.solver import DecisionSolver
from lore_pipelines.decisions.model.training import train_why
from lore_pipelines.llm.cross_validation import predict_held_out, train_per_fold
from lore_pipelines.llm.evaluation.report import score_answers


def train_solver(examples):
    return replace(DecisionSolver.load(), why=train_why(examples)).solve_why


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path)
    examples = read_examples(parser.parse_args().labels)
    projects = [example.group for example in examples]
    solvers = train_per_fold(examples, projects, train_solver)
    answers = predict_held_out(solvers, [example.input for example in examples], projects)
    show_metrics(score_answers(EVALUATION, list(zip(examples, answers, strict=True))))
