"""The `extracted_decisions` stage, and its task."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pyarrow as pa

from lore_pipelines.decisions.findings import Factor, Finding
from lore_pipelines.decisions.graph import Alternative, SourceKind, TradeOff
from lore_pipelines.decisions.model.schema import MessageReading, MessageToRead, MinedDecision, verify_reading
from lore_pipelines.decisions.model.solver import solve
from lore_pipelines.decisions.records import EXTRACTED, PASSAGES, SNAPSHOTS
from lore_pipelines.hashes import hash_bytes
from lore_pipelines.home import Home
from lore_pipelines.llm.solver import Solver, answer_each
from lore_pipelines.llm.stage import Answer
from lore_pipelines.llm.task import Item, Task
from lore_pipelines.serialization import to_json
from lore_pipelines.stages.stage import Output

DECISION_TASK = Task(
    name="decision",
    version=1,
    answer_type=MessageReading,
    instructions=Path(__file__).with_name("prompt.md").read_text(encoding="utf-8"),
    render=to_json,
    verify=verify_reading,
    solver=lambda _: Solver("decision-linear-1", lambda: answer_each(solve)),
    label=lambda reading: reading.decision.type if reading.decision else "no_decision",
)


def list_messages(home: Home, name: str) -> list[Item[MessageToRead]]:
    """The newest first, since a run with a limit should explain today's code."""
    projects = [snapshot.summary.tracker or name for snapshot in home.lake.read(SNAPSHOTS, name)]
    rows = home.lake.read_columns(PASSAGES, ["date", "source", "title", "text"], [name])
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


def build_extracted(
    home: Home, name: str, answered: Sequence[tuple[Item[MessageToRead], Answer[MessageReading]]]
) -> Output:
    mined = {
        item.id.removeprefix(f"{name}/"): (answer.value.decision, answer.model_id)
        for item, answer in answered
        if answer.value.decision
    }
    passages = home.lake.read_arrow(PASSAGES, name)
    is_mined = pa.array([source in mined for source in passages["source"].to_pylist()], pa.bool_())
    chosen = PASSAGES.to_records(passages.filter(is_mined))
    return Output({EXTRACTED: [_complete(passage, *mined[passage.source]) for passage in chosen]})


def _complete(passage: Finding, mined: MinedDecision, model_id: str) -> Finding:
    is_pull = passage.kind is SourceKind.PR
    factors = [
        Factor("A pull request that gives its reasons", 90)
        if is_pull
        else Factor("A commit that gives its reasons", 60),
        Factor(
            f"Read as a decision with probability {mined.confidence:.2f}",
            round(max(mined.confidence - 0.5, 0) * (6 if is_pull else 24)),
        ),
        Factor(
            "Names an alternative or a cost",
            (2 if is_pull else 5) * bool(mined.alternatives or mined.trade_offs),
        ),
        *(() if is_pull else passage.factors),
    ]
    return replace(
        passage,
        type=mined.type,
        choice=mined.choice,
        context=" ".join(mined.reasons),
        alternatives=tuple(Alternative(each.option, each.rejected_because) for each in mined.alternatives),
        trade_offs=tuple(TradeOff(each.gain, each.cost) for each in mined.trade_offs),
        factors=tuple(factor for factor in factors if factor.points),
        model_id=model_id,
        text="",
    )
