"""The inputs and rows of the `extracted_decisions` stage, in which a model reads the passages."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import pyarrow as pa

from lore_pipelines.decisions import reasons, records
from lore_pipelines.decisions.findings import Factor, Finding
from lore_pipelines.decisions.graph import Alternative, SourceKind, TradeOff
from lore_pipelines.decisions.model.facts import HOSTED_THRESHOLD, is_worth_knowing, weigh_change
from lore_pipelines.decisions.model.schema import MessageReading, MessageToRead, MinedDecision
from lore_pipelines.decisions.parsers.prose import complete_title
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.llm.stage import Answer
from lore_pipelines.llm.task import Item
from lore_pipelines.stages.changes import replace_rows
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.storage.duck import query

Answered = Sequence[tuple[Item[MessageToRead], Answer[MessageReading]]]


def list_message_keys(home: Home, name: str) -> pa.Table:
    sql = "SELECT $name || '/' || source AS key, hash(passages) AS digest FROM passages"
    return query(sql, name=name, passages=home.lake.read_arrow(records.PASSAGES, name))


def _to_sources(name: str, ids: Iterable[str]) -> list[str]:
    return [id.removeprefix(f"{name}/") for id in ids]


def list_messages(home: Home, name: str, ids: Iterable[str] | None = None) -> list[Item[MessageToRead]]:
    """Returns a repository's messages, newest first, so that a run with a limit explains the current code."""
    projects = [snapshot.summary.tracker or name for snapshot in home.lake.read(records.SNAPSHOTS, name)]
    columns, match = (
        ["date", "source", "title", "text"],
        None if ids is None else ("source", _to_sources(name, ids)),
    )
    rows = records.PASSAGES.to_tuples(home.lake.read_arrow(records.PASSAGES, name, columns, match), columns)
    return [
        Item(
            id=f"{name}/{source}",
            input_hash=hash_bytes(f"{title}\n{text}".encode()),
            input=MessageToRead(title, text),
            project=projects[0],
            entity=("mr", int(source[3:])) if source.startswith("pr:") else None,
        )
        for _, source, title, text in sorted(rows, reverse=True)
    ]


def build_extracted(home: Home, name: str, answered: Answered) -> Output:
    return Output({records.EXTRACTED: _list_extracted(home, name, answered)})


def update_extracted(home: Home, name: str, answered: Answered, changes: Changes) -> Output:
    found, sources = _list_extracted(home, name, answered), _to_sources(name, changes.keys)
    rows = replace_rows(home, records.EXTRACTED, name, "source", sources, found)
    return Output({records.EXTRACTED: rows.sort_by(records.BY_DATE)})


def _list_extracted(home: Home, name: str, answered: Answered) -> list[Finding]:
    """Returns a finding for each message in which a model found a decision that the change bears out."""
    extracted = {
        item.id.removeprefix(f"{name}/"): (answer.value.decision, answer.model_id)
        for item, answer in answered
        if answer.value.decision
    }
    chosen = records.PASSAGES.to_records(
        home.lake.read_arrow(records.PASSAGES, name, match=("source", list(extracted)))
    )
    shas = list({sha for passage in chosen for sha in passage.commits})
    rows = home.lake.read_arrow(records.COMMITS, name, match=("sha", shas))
    commits = {commit.sha: commit for commit in records.COMMITS.to_records(rows)}
    findings = []
    for passage in chosen:
        decision, model_id = extracted[passage.source]
        own = [commits[sha] for sha in passage.commits]
        probability = weigh_change(decision.confidence, passage.title, own)
        is_local = model_id.startswith("local:")
        if is_worth_knowing(decision, passage.title, own) if is_local else probability >= HOSTED_THRESHOLD:
            findings.append(_make_finding(passage, decision, probability, model_id))
    return findings


def _make_finding(passage: Finding, extracted: MinedDecision, probability: float, model_id: str) -> Finding:
    """Returns the passage as a finding, with the model's decision and the factors of its score."""
    is_pull = passage.kind is SourceKind.PR
    if is_pull:
        base = Factor(reasons.EXPLAINED_PULL() if extracted.reasons else reasons.CHOICE_IN_PULL(), 90)
    else:
        base = Factor(reasons.EXPLAINED_COMMIT() if extracted.reasons else reasons.CHOICE_IN_COMMIT(), 60)
    probability_points = round((probability - 0.5) * (6 if is_pull else 24))
    factors = [base, Factor(reasons.PROBABILITY(probability=probability), probability_points)]
    if extracted.alternatives or extracted.trade_offs:
        factors.append(Factor(reasons.NAMES_COST(), 2 if is_pull else 5))
    if not is_pull:
        factors += passage.factors
    title = complete_title(passage.title, passage.text)
    return replace(
        passage,
        title=title,
        type=extracted.type,
        choice=title if extracted.choice == passage.title else extracted.choice,
        context=" ".join(extracted.reasons),
        alternatives=tuple(Alternative(a.option, a.rejected_because) for a in extracted.alternatives),
        trade_offs=tuple(TradeOff(each.gain, each.cost) for each in extracted.trade_offs),
        factors=tuple(factor for factor in factors if factor.points),
        model_id=model_id,
        text="",
    )
