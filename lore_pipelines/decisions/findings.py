"""A finding is what one source says about one decision. Several findings can be merged into one decision."""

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
    """One reason for a decision's confidence, and the points that it adds."""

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
    key: Annotated[str, "Survives renames and is the same in every clone. IDs are hashes of keys."]
    source: Annotated[str, "Where the source is today, such as `doc:docs/adr/0004-x.md`."]
    title: Annotated[str, "The decision in one line."]
    type: Annotated[DecisionType, "architectural, implementation, convention or constraint."]
    choice: Annotated[str, "What was chosen."]
    factors: Annotated[
        tuple[Factor, ...], "The reasons for its confidence, each with the points that it adds."
    ]
    context: Annotated[str, "Why it was chosen. Empty if the source does not say."] = ""
    date: Annotated[datetime.date | None, "When it was written down."] = None
    author: Annotated[str | None, "Who wrote it down."] = None
    alternatives: Annotated[tuple[Alternative, ...], "The options that were rejected, and why."] = ()
    trade_offs: Annotated[tuple[TradeOff, ...], "What it gains and what it costs."] = ()
    stated_status: Annotated[str | None, "The status that its document states, such as `proposed`."] = None
    files: Annotated[tuple[str, ...], "The files that it governs, by their last paths, even if deleted."] = ()
    commits: Annotated[tuple[str, ...], "Oldest first. A document starts with the commit that added it."] = ()
    names: Annotated[tuple[str, ...], "Other keys and references that mean this finding."] = ()
    claims: Annotated[tuple[Claim, ...], "The relations between decisions that the source states."] = ()
    tags: Annotated[tuple[str, ...], "Labels, such as the type and the scope of a commit."] = ()
    url: Annotated[str | None, "The address of its pull request or note."] = None
    adherence: Annotated[Adherence | None, "How many files or commits follow it, if it is a convention."] = (
        None
    )
    model_id: Annotated[str | None, "The model that read the source, if one did."] = None
    text: Annotated[str, "A document's whole prose, for searching."] = ""
    is_inferred: Annotated[bool, "Whether it comes from a commit's place in history, not from its words."] = (
        False
    )

    @property
    def kind(self) -> SourceKind:
        return SourceKind.HISTORY if self.is_inferred else SourceKind.of(self.source)

    @property
    def points(self) -> int:
        return sum(factor.points for factor in self.factors)
