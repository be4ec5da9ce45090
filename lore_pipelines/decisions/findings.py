"""What one source says about one decision. Several findings can become one node of the graph."""

import datetime
from dataclasses import dataclass
from typing import Annotated

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.graph import (
    Adherence,
    Alternative,
    DecisionType,
    Relation,
    SourceKind,
    TradeOff,
)
from lore_pipelines.text.reasons import Reason


@dataclass(frozen=True)
class Factor:
    reason: Reason
    points: int

    def describe(self) -> Reason:
        return reasons.WEIGHTED(factor=self.reason, points=self.points)


@dataclass(frozen=True)
class Claim:
    """A stated relation between two decisions, each given by a key or by a reference such as `adr:4`."""

    later: str
    relation: Relation
    earlier: str
    evidence: str
    partial: bool = False


@dataclass(frozen=True)
class Finding:
    key: Annotated[str, "Lasts through renames and is the same in every clone. An ID is its hash."]
    source: Annotated[str, "Where it is today, such as `doc:docs/adr/0004-x.md`."]
    title: str
    type: DecisionType
    choice: str
    factors: tuple[Factor, ...]
    context: str = ""
    date: datetime.date | None = None
    author: str | None = None
    alternatives: tuple[Alternative, ...] = ()
    trade_offs: tuple[TradeOff, ...] = ()
    stated_status: str | None = None
    files: Annotated[
        tuple[str, ...], "What it governs, by the latest paths, whether or not they remain."
    ] = ()
    commits: Annotated[tuple[str, ...], "Oldest first. For a document, the one that added it."] = ()
    names: Annotated[tuple[str, ...], "Other keys and references that stand for it."] = ()
    claims: tuple[Claim, ...] = ()
    tags: tuple[str, ...] = ()
    url: str | None = None
    adherence: Adherence | None = None
    model_id: str | None = None
    text: Annotated[str, "A document's whole prose, for searching."] = ""
    is_inferred: Annotated[bool, "From a commit's place in history, and not from its words."] = False

    @property
    def kind(self) -> SourceKind:
        return SourceKind.HISTORY if self.is_inferred else SourceKind.of(self.source)

    @property
    def points(self) -> int:
        return sum(factor.points for factor in self.factors)
