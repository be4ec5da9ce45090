"""How `lore eval issues` reads labelled issues, from a file or the home, and scores a backend's types."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from lore_pipelines.home import Home
from lore_pipelines.llm.cross_validation import predict_held_out, train_per_fold
from lore_pipelines.llm.evaluation.definition import Evaluation, Example, Prediction, read_rows
from lore_pipelines.llm.task import Solve, Solver, answer_each
from lore_pipelines.tracker.records import TRACKER_ITEMS, EntityType, State, TrackerItem
from lore_pipelines.triage.boilerplate import learn_boilerplate
from lore_pipelines.triage.cues import Cues, load_cues
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.intents import read_known_types, retype
from lore_pipelines.triage.model import WEIGHTS
from lore_pipelines.triage.model.schema import IntentReading, Submission
from lore_pipelines.triage.model.task import INTENT_TASK
from lore_pipelines.triage.submissions import list_submissions

Answered = tuple[Example[Submission], IntentReading]

_FOLDS = 5
_KEYWORDS = {
    ItemType.BUG: r"doesn't work|error|crash|broken|traceback",
    ItemType.FEATURE: r"would be nice|could you add|support for|feature request",
    ItemType.QUESTION: r"how do i|is it possible|what does|\?",
}

_ALIASES = {"enhancement": "feature", "feature_request": "feature"}


def read_examples(path: Path) -> list[Example[Submission]]:
    """Reads labelled issues. An example's `detail` is its type before `support` is merged into `question`."""
    groups = defaultdict(list)
    for row in read_rows(path, ["title", "label"]):
        group = row.get_text("project") or row.get_text("repo") or row.get_text("language")
        item = TrackerItem(
            row.where, group, EntityType.ISSUE, 0, row.get_text("title"), row.get_text("body"), State.OPEN
        )
        groups[group].append((item, ItemType(row.get_label("label", list(ItemType), _ALIASES))))
    examples = []
    for group, labelled in groups.items():
        boilerplate = learn_boilerplate([item for item, _ in labelled])
        for item, label in labelled:
            submission = Submission(item.entity_type, item.title, item.body, boilerplate=boilerplate)
            examples.append(Example(submission, _to_labels(label), group, label))
    return examples


def _read_corrections(home: Home) -> list[Example[Submission]]:
    """Returns the issues in the user's trackers that have a type from a label or a correction."""
    examples = []
    for name in home.lake.list_partitions(TRACKER_ITEMS):
        settled = read_known_types(home, name)
        examples += [
            Example(item.input, _to_labels(settled[item.id][0]), item.project or name, settled[item.id][0])
            for item in list_submissions(home, name)
            if item.id in settled and item.input.entity_type is EntityType.ISSUE
        ]
    return examples


def _to_labels(item_type: ItemType) -> frozenset[str]:
    """Returns the label that is scored. `support` counts as `question`, as few projects tell them apart."""
    return frozenset([(ItemType.QUESTION if item_type is ItemType.SUPPORT else item_type).value])


def choose_fold(submission: Submission) -> int:
    """Returns a fold by the hash of the title, so that issues with the same title are held out together."""
    return zlib.crc32(submission.title.encode(errors="replace")) % _FOLDS


def adapt_held_out(
    answered: Sequence[Answered], tests: Sequence[Answered], cues: Cues
) -> list[IntentReading]:
    """Returns each test's answer after adaptation to the labels in the other folds of its project."""
    solvers: dict[tuple[str, int], Solve[Answered, IntentReading]] = {}
    for project in {example.group for example, _ in tests}:
        rows = [row for row in answered if row[0].group == project]
        folds = [choose_fold(example.input) for example, _ in rows]
        by_fold = train_per_fold(rows, folds, lambda labelled: partial(_adapt_answers, labelled, cues))
        solvers |= {(project, fold): solve for fold, solve in by_fold.items()}
    return predict_held_out(solvers, tests, [(each.group, choose_fold(each.input)) for each, _ in tests])


def _adapt_answers(
    labelled: Sequence[Answered], cues: Cues, tests: Sequence[Answered]
) -> list[IntentReading]:
    from lore_pipelines.triage.model.adaptation import train_project_model
    from lore_pipelines.triage.model.project_model import Case

    known = [(Case(example.input, answer.odds), example.detail) for example, answer in labelled]
    if not (model := train_project_model(tests[0][0].group, known) if tests else None):
        return [answer for _, answer in tests]
    adapted = model.predict([Case(example.input, answer.odds) for example, answer in tests])
    return [retype(each.input, answer, new, cues) for (each, answer), new in zip(tests, adapted, strict=True)]


def _make_held_out_solver(
    home: Home, examples: Sequence[Example[Submission]]
) -> Solver[Submission, IntentReading]:
    solver, submissions = INTENT_TASK.solver(home), [each.input for each in examples]

    def load() -> Solve[Submission, IntentReading]:
        answered = list(zip(examples, solver.load()(submissions), strict=True))
        adapted = adapt_held_out(answered, answered, load_cues(home.config.triage.cues))
        return answer_each(dict(zip(submissions, adapted, strict=True)).__getitem__)

    return replace(solver, load=load)


def _match_keywords(submission: Submission) -> frozenset[str]:
    text = f"{submission.title}\n{submission.body}".lower()
    return _to_labels(max(_KEYWORDS, key=lambda name: len(re.findall(_KEYWORDS[name], text))))


EVALUATION = Evaluation(
    name="issues",
    task=INTENT_TASK,
    labels=tuple(each.value for each in ItemType if each is not ItemType.SUPPORT),
    read_examples=read_examples,
    to_prediction=lambda _, answer: Prediction(_to_labels(answer.item_type), answer.confidence),
    baseline=_match_keywords,
    weights=WEIGHTS,
    read_corrections=_read_corrections,
    make_held_out_solver=_make_held_out_solver,
)
