"""How `lore eval issues` reads labelled issues and scores their types."""

import re
import zlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from lore_pipelines.home import Home
from lore_pipelines.llm.evaluation.definition import Exam, Example, Guess
from lore_pipelines.llm.evaluation.labelled_rows import read_rows
from lore_pipelines.llm.solver import Solve, Solver, answer_each
from lore_pipelines.tracker.records import TRACKER_ITEMS, EntityType, State, TrackerItem
from lore_pipelines.triage.boilerplate import learn_boilerplate
from lore_pipelines.triage.cues import Cues, load_cues
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.intents import read_settled_types, retype
from lore_pipelines.triage.model.schema import IntentReading, Submission
from lore_pipelines.triage.model.task import INTENT_TASK
from lore_pipelines.triage.submissions import list_submissions

SEEN = Path(__file__).with_name("weights") / "seen.txt"
FOLDS = 5

_ALIASES = {"enhancement": "feature", "feature_request": "feature"}
_KEYWORDS = {
    ItemType.BUG: r"doesn't work|error|crash|broken|traceback",
    ItemType.FEATURE: r"would be nice|could you add|support for|feature request",
    ItemType.QUESTION: r"how do i|is it possible|what does|\?",
}


def read_issues(path: Path) -> list[Example[Submission]]:
    """An example's `detail` is its type, in which `support` is not yet counted as `question`."""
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
        examples += [
            Example(
                Submission(item.entity_type, item.title, item.body, boilerplate=boilerplate),
                _merge(label),
                group,
                label,
            )
            for item, label in labelled
        ]
    return examples


def choose_fold(submission: Submission) -> int:
    """Issues with the same title share a fold."""
    return zlib.crc32(submission.title.encode(errors="replace")) % FOLDS


def answer_held_out(
    examples: Sequence[Example[Submission]],
    readings: Sequence[IntentReading],
    cues: Cues,
    folds: Sequence[int],
) -> dict[int, IntentReading]:
    """By position, the reading of each example in these folds after its project's other folds have taught."""
    from lore_pipelines.triage.model.adaptation import Case, adapt

    cases = [Case(example.input, reading.odds) for example, reading in zip(examples, readings, strict=True)]
    found = {n: readings[n] for n, each in enumerate(examples) if choose_fold(each.input) in folds}
    for group, fold in ((group, fold) for group in {each.group for each in examples} for fold in folds):
        own = [n for n, each in enumerate(examples) if each.group == group]
        asked = [n for n in own if choose_fold(examples[n].input) == fold]
        known = [(cases[n], examples[n].detail) for n in own if choose_fold(examples[n].input) != fold]
        adapted = adapt(known, [cases[n] for n in asked]) or ()
        found |= {
            n: retype(examples[n].input, readings[n], odds, cues)
            for n, odds in zip(asked, adapted, strict=False)
        }
    return found


def _hold_out(home: Home, examples: Sequence[Example[Submission]]) -> Solver[Submission, IntentReading]:
    solver = INTENT_TASK.solver(home)

    def load() -> Solve[Submission, IntentReading]:
        readings = solver.load()([each.input for each in examples])
        found = answer_held_out(examples, readings, load_cues(home.config.triage.cues), range(FOLDS))
        return answer_each({examples[n].input: reading for n, reading in found.items()}.__getitem__)

    return replace(solver, load=load)


def _read_labelled(home: Home) -> list[Example[Submission]]:
    """The issues of the user's own trackers that a label or a correction gives a type."""
    examples = []
    for name in home.lake.list_partitions(TRACKER_ITEMS):
        settled = read_settled_types(home, name)
        examples += [
            Example(item.input, _merge(settled[item.id][0]), item.project or name, settled[item.id][0])
            for item in list_submissions(home, name)
            if item.id in settled and item.input.entity_type is EntityType.ISSUE
        ]
    return examples


def _merge(item_type: ItemType) -> frozenset[str]:
    """Few projects tell `support` from `question`."""
    return frozenset([(ItemType.QUESTION if item_type is ItemType.SUPPORT else item_type).value])


def _match_keywords(submission: Submission) -> frozenset[str]:
    text = f"{submission.title}\n{submission.body}".lower()
    return _merge(max(_KEYWORDS, key=lambda name: len(re.findall(_KEYWORDS[name], text))))


EXAM = Exam(
    name="issues",
    task=INTENT_TASK,
    labels=tuple(each.value for each in ItemType if each is not ItemType.SUPPORT),
    read=read_issues,
    guess=lambda _, reading: Guess(_merge(reading.item_type), reading.confidence),
    baseline=_match_keywords,
    read_corrections=_read_labelled,
    hold_out=_hold_out,
    seen=SEEN,
)
