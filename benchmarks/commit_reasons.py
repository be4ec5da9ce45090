"""Scores the model of whether a commit message says why, each project by a model trained on the others.

python benchmarks/commit_reasons.py commit-reasons.csv
"""

import argparse
from pathlib import Path

from lore_pipelines.cli.evaluate import show_marks
from lore_pipelines.decisions.model.evaluation import EXAM, to_reading
from lore_pipelines.decisions.model.solver import describe_message
from lore_pipelines.decisions.model.training import train_why
from lore_pipelines.llm.evaluation.report import mark_answers

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("labels", type=Path)
    examples = EXAM.read(parser.parse_args().labels)
    answered = []
    for project in sorted({example.group for example in examples}):
        model = train_why([example for example in examples if example.group != project])
        answered += [
            (example, to_reading(model.predict(describe_message(example.input))["yes"]))
            for example in examples
            if example.group == project
        ]
    show_marks(mark_answers(EXAM, answered))
