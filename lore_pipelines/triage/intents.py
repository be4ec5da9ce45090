"""Builds the `item_intent` table from stored answers, and adapts their types to labels and corrections."""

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
    """Keeps a hosted model's answer as it is. A local answer is assessed again if its type changes."""
    known, cues = read_known_types(home, name), load_cues(home.config.triage.cues)
    by_project = defaultdict(list)
    for item, answer in answered:
        if answer.value.odds and item.input.entity_type is EntityType.ISSUE:
            by_project[item.project].append((item, answer))
    stated = {id: ({item_type: 1.0}, basis) for id, (item_type, basis) in known.items()}
    adapted = {id: (odds, Basis.PROJECT) for each in by_project.values() for id, odds in _adapt(each, known)}
    rows = []
    for item, answer in answered:
        intent, basis = answer.value, Basis.MODEL
        if intent.odds and (found := stated.get(item.id) or adapted.get(item.id)):
            intent, basis = retype(item.input, intent, found[0], cues), found[1]
        rows.append(_make_row(item, answer, intent, basis))
    rows.sort(key=lambda row: row.item_id)
    return Output({INTENTS: rows}, {"typed_by_project_model": len(adapted)})


def read_known_types(home: Home, name: str) -> dict[str, tuple[ItemType, Basis]]:
    """Returns the type of each item of a source that has one from a label or from a person."""
    labels, corrections, known = LabelReader(home.config.triage.labels), read_corrections(home), {}
    for id, given in home.lake.read_columns(TRACKER_ITEMS, ["id", "labels"], [name]):
        if id in corrections and (corrected := corrections[id].item_type):
            known[id] = corrected, Basis.PERSON
        elif labelled := labels.read(given).item_type:
            known[id] = labelled.value, Basis.TRACKER
    return known


def retype(
    submission: Submission, intent: IntentReading, odds: TypeProbabilities, cues: Cues
) -> IntentReading:
    """Updates a local answer for new type probabilities. The other findings depend on the type."""
    best = max(odds, key=odds.__getitem__)
    if best is intent.item_type:
        return intent.model_copy(update={"confidence": round(min(odds[best], 1), 3)})
    return assess(submission, split_passages(submission, cues), cues, odds)


def _adapt(
    answered: Sequence[Answered], known: Mapping[str, tuple[ItemType, Basis]]
) -> Iterator[tuple[str, TypeProbabilities]]:
    """Trains on the items whose type is known, if they have at least two types, and predicts the others."""
    if len({known[item.id][0] for item, _ in answered if item.id in known}) < 2:
        return
    # scikit-learn takes a second to import.
    from lore_pipelines.triage.model.adaptation import Case, adapt

    cases = {item.id: Case(item.input, answer.value.odds) for item, answer in answered}
    unknown = {id: case for id, case in cases.items() if id not in known}
    examples = [(case, known[id][0]) for id, case in cases.items() if id in known]
    yield from zip(unknown, adapt(examples, list(unknown.values())) or (), strict=False)


def _make_row(
    item: Item[Submission], answer: Answer[IntentReading], intent: IntentReading, basis: Basis
) -> Intent:
    submission = item.input
    change = Change(
        intent.problem or UNKNOWN,
        intent.root_cause or UNKNOWN,
        intent.approach or UNKNOWN,
        intent.edge_cases,
        intent.tests,
        intent.scope,
    )
    return Intent(
        item_id=item.id,
        item_type=intent.item_type,
        type_basis=basis,
        confidence=intent.confidence,
        need=intent.need or submission.title,
        attempted_solution=intent.attempted_solution or None,
        severity=intent.severity,
        tone=intent.tone,
        actionability=intent.actionability,
        missing=(*map(str, intent.missing), *(submission.form.unfilled if submission.form else ())),
        next_step=intent.next_step or None,
        change=change if submission.entity_type is EntityType.MR else None,
        evidence=tuple(Evidence(each.claim, each.quote) for each in intent.evidence),
        model_id=answer.model_id,
        analyzed_at=answer.answered_at,
    )
