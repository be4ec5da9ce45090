"""Builds the `item_intent` table from stored answers, and adapts their types to labels and corrections."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import pyarrow as pa

from lore_pipelines.home import Home
from lore_pipelines.llm.stage import Answer
from lore_pipelines.llm.task import Item
from lore_pipelines.stages.changes import replace_rows
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.tracker.records import TRACKER_ITEMS, EntityType
from lore_pipelines.triage.boilerplate import to_lines
from lore_pipelines.triage.corrections import read_corrections
from lore_pipelines.triage.cues import Cues, load_cues
from lore_pipelines.triage.enums import Basis, ItemType
from lore_pipelines.triage.labels import LabelReader
from lore_pipelines.triage.model.assessment import assess
from lore_pipelines.triage.model.passages import split_passages
from lore_pipelines.triage.model.project_model import Case, ProjectModel
from lore_pipelines.triage.model.schema import IntentReading, Submission, TypeProbabilities
from lore_pipelines.triage.model.severity import vouch_for_severity
from lore_pipelines.triage.records import (
    INTENT_BOILERPLATE,
    INTENTS,
    TYPE_MODELS,
    TYPE_TERMS,
    UNKNOWN,
    Change,
    Evidence,
    Intent,
)

Answered = tuple[Item[Submission], Answer[IntentReading]]
_KnownTypes = Mapping[str, tuple[ItemType, Basis]]

_ADAPTED = "typed_by_project_model"


def build_intents(home: Home, name: str, answered: Sequence[Answered]) -> Output:
    known = read_known_types(home, name)
    trained = (_train(project, own, known) for project, own in _group_adaptable(answered).items())
    models = sorted(filter(None, trained), key=lambda model: model.summary.project)
    rows = _make_rows(home, answered, known, models)
    boilerplate = {
        (item.project or "", item.input.entity_type): item.input.boilerplate for item, _ in answered
    }
    return Output(
        {
            INTENTS: rows,
            TYPE_MODELS: [model.summary for model in models],
            TYPE_TERMS: pa.concat_tables([TYPE_TERMS.to_arrow([]), *(model.terms for model in models)]),
            INTENT_BOILERPLATE: to_lines(boilerplate),
        },
        {_ADAPTED: sum(row.type_basis is Basis.PROJECT for row in rows)},
    )


def update_intents(home: Home, name: str, answered: Sequence[Answered], changes: Changes) -> Output:
    """Types the changed items with the projects' models as they were last trained."""
    known = read_known_types(home, name, changes.changed)
    adaptable = _group_adaptable([each for each in answered if each[0].id not in known])
    models = [
        ProjectModel(each, keep_rows(home.lake.read_arrow(TYPE_TERMS, name), "project", [each.project]))
        for each in home.lake.read(TYPE_MODELS, name)
        if each.project in adaptable
    ]
    found = _make_rows(home, answered, known, models)
    before = INTENTS.to_records(home.lake.read_arrow(INTENTS, name, match=("item_id", changes.keys)))
    if found == before:
        return Output(counts={_ADAPTED: changes.previous.counts[_ADAPTED]})
    rows = replace_rows(home, INTENTS, name, "item_id", changes.keys, found)
    return Output({INTENTS: rows}, {_ADAPTED: len(keep_rows(rows, "type_basis", [Basis.PROJECT.value]))})


def read_known_types(home: Home, name: str, ids: Collection[str] | None = None) -> _KnownTypes:
    """Returns the type that a label or a person gives to each of these items, or to each item of a source."""
    data = home.lake.scan(TRACKER_ITEMS, ["id", "labels"], [name])
    chosen = data if ids is None else keep_rows(data, "id", ids)
    labels, corrections, known = LabelReader(home.config.triage.labels), read_corrections(home), {}
    for id, given in TRACKER_ITEMS.to_tuples(chosen, ["id", "labels"]):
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


def _group_adaptable(answered: Sequence[Answered]) -> dict[str, dict[str, Case]]:
    """Returns the issues that have a local answer, by project and ID."""
    groups = defaultdict[str, dict[str, Case]](dict)
    for item, answer in answered:
        if answer.value.odds and item.input.entity_type is EntityType.ISSUE:
            groups[item.project or ""][item.id] = Case(item.input, answer.value.odds)
    return groups


def _train(project: str, cases: Mapping[str, Case], known: _KnownTypes) -> ProjectModel | None:
    """Trains on the issues whose type is known, if they have at least two types."""
    examples = [(case, known[id][0]) for id, case in cases.items() if id in known]
    if len({item_type for _, item_type in examples}) < 2:
        return None
    # scikit-learn takes a second to import.
    from lore_pipelines.triage.model.adaptation import train_project_model

    return train_project_model(project, examples)


def _make_rows(
    home: Home, answered: Sequence[Answered], known: _KnownTypes, models: Sequence[ProjectModel]
) -> list[Intent]:
    """Keeps a hosted model's answer as it is. A local answer is assessed again if its type changes."""
    typed: dict[str, tuple[TypeProbabilities, Basis]]
    typed = {id: ({item_type: 1.0}, basis) for id, (item_type, basis) in known.items()}
    unknown = _group_adaptable([each for each in answered if each[0].id not in known])
    for model in models:
        cases = unknown.get(model.summary.project, {})
        predicted = zip(cases, model.predict(list(cases.values())), strict=True)
        typed |= {id: (odds, Basis.PROJECT) for id, odds in predicted}
    rows, cues, user_cues = [], load_cues(home.config.triage.cues), Cues(home.config.triage.cues)
    for item, answer in answered:
        intent, basis = answer.value, Basis.MODEL
        if intent.odds and (found := typed.get(item.id)):
            intent, basis = retype(item.input, intent, found[0], cues), found[1]
        rows.append(_make_row(item, answer, intent, basis, user_cues))
    return sorted(rows, key=lambda row: row.item_id)


def _make_row(
    item: Item[Submission],
    answer: Answer[IntentReading],
    intent: IntentReading,
    basis: Basis,
    user_cues: Cues,
) -> Intent:
    submission, is_local = item.input, bool(answer.value.odds)
    severity, evidence = (
        vouch_for_severity(intent, submission.title, user_cues)
        if is_local
        else (intent.severity, intent.evidence)
    )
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
        severity=severity,
        tone=intent.tone,
        actionability=intent.actionability,
        missing=(*map(str, intent.missing), *(submission.form.unfilled if submission.form else ())),
        next_step=intent.next_step or None,
        change=change if submission.entity_type is EntityType.MR else None,
        evidence=tuple(Evidence(each.claim, each.quote) for each in evidence),
        model_id=answer.model_id,
        analyzed_at=answer.answered_at,
    )
