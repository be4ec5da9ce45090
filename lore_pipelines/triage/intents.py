"""Turns stored answers into rows. Here a project's labels and a person's corrections teach its types."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from lore_pipelines.home import Home
from lore_pipelines.llm.stage import Answer
from lore_pipelines.llm.task import Item
from lore_pipelines.stages.stage import Output
from lore_pipelines.tracker.records import TRACKER_ITEMS, EntityType
from lore_pipelines.triage.corrections import read_corrections
from lore_pipelines.triage.cues import Cues, load_cues
from lore_pipelines.triage.enums import Basis, ItemType
from lore_pipelines.triage.labels import LabelReader
from lore_pipelines.triage.model.assessment import assess
from lore_pipelines.triage.model.passages import split_passages
from lore_pipelines.triage.model.schema import IntentReading, Submission, TypeProbabilities
from lore_pipelines.triage.records import INTENTS, UNKNOWN, Change, Evidence, Intent

Answered = tuple[Item[Submission], Answer[IntentReading]]


def build_intents(home: Home, name: str, answered: Sequence[Answered]) -> Output:
    """A hosted model's answer stands as it is. A local one is assessed again if its type changes."""
    settled, cues = read_settled_types(home, name), load_cues(home.config.triage.cues)
    by_project = defaultdict(list)
    for item, answer in answered:
        if answer.value.odds and item.input.entity_type is EntityType.ISSUE:
            by_project[item.project].append((item, answer))
    better = {id: ({item_type: 1.0}, basis) for id, (item_type, basis) in settled.items()}
    learnt = {id: (odds, Basis.PROJECT) for each in by_project.values() for id, odds in _learn(each, settled)}
    rows = []
    for item, answer in answered:
        reading, basis = answer.value, Basis.MODEL
        if reading.odds and (found := better.get(item.id) or learnt.get(item.id)):
            reading, basis = retype(item.input, reading, found[0], cues), found[1]
        rows.append(_describe(item, answer, reading, basis))
    return Output(
        {INTENTS: sorted(rows, key=lambda row: row.item_id)}, {"typed_by_project_model": len(learnt)}
    )


def read_settled_types(home: Home, name: str) -> dict[str, tuple[ItemType, Basis]]:
    """The type of each of a source's items that a label or a person has given one."""
    labels, corrections, settled = LabelReader(home.config.triage.labels), read_corrections(home), {}
    for id, given in home.lake.read_columns(TRACKER_ITEMS, ["id", "labels"], [name]):
        if id in corrections and (corrected := corrections[id].item_type):
            settled[id] = corrected, Basis.PERSON
        elif labelled := labels.read(given).item_type:
            settled[id] = labelled.value, Basis.TRACKER
    return settled


def retype(
    submission: Submission, reading: IntentReading, odds: TypeProbabilities, cues: Cues
) -> IntentReading:
    best = max(odds, key=odds.__getitem__)
    if best is reading.item_type:
        return reading.model_copy(update={"confidence": round(min(odds[best], 1), 3)})
    return assess(submission, split_passages(submission, cues), cues, odds)


def _learn(
    answered: Sequence[Answered], settled: Mapping[str, tuple[ItemType, Basis]]
) -> Iterator[tuple[str, TypeProbabilities]]:
    if len({settled[item.id][0] for item, _ in answered if item.id in settled}) < 2:
        return
    # scikit-learn takes a second to import.
    from lore_pipelines.triage.model.adaptation import Case, adapt

    cases = {item.id: Case(item.input, answer.value.odds) for item, answer in answered}
    unknown = {id: case for id, case in cases.items() if id not in settled}
    known = [(case, settled[id][0]) for id, case in cases.items() if id in settled]
    yield from zip(unknown, adapt(known, list(unknown.values())) or (), strict=False)


def _describe(
    item: Item[Submission], answer: Answer[IntentReading], reading: IntentReading, basis: Basis
) -> Intent:
    submission = item.input
    change = Change(
        reading.problem or UNKNOWN,
        reading.root_cause or UNKNOWN,
        reading.approach or UNKNOWN,
        reading.edge_cases,
        reading.tests,
        reading.scope,
    )
    return Intent(
        item_id=item.id,
        item_type=reading.item_type,
        type_basis=basis,
        confidence=reading.confidence,
        need=reading.need or submission.title,
        attempted_solution=reading.attempted_solution or None,
        severity=reading.severity,
        tone=reading.tone,
        actionability=reading.actionability,
        missing=(*map(str, reading.missing), *(submission.form.unfilled if submission.form else ())),
        next_step=reading.next_step or None,
        change=change if submission.entity_type is EntityType.MR else None,
        evidence=tuple(Evidence(each.claim, each.quote) for each in reading.evidence),
        model_id=answer.model_id,
        analyzed_at=answer.answered_at,
    )
