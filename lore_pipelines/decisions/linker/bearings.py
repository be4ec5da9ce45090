"""What bears on a finding besides its own words: its lines today, and how much it was discussed."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import pyarrow as pa

from lore_pipelines.decisions import records
from lore_pipelines.decisions.corrections import Correction
from lore_pipelines.decisions.findings import Finding
from lore_pipelines.decisions.graph import Decision, Edge
from lore_pipelines.decisions.linker.footprints import apply_footprints, map_moves
from lore_pipelines.decisions.linker.weights import weigh
from lore_pipelines.decisions.records import Footprint
from lore_pipelines.hashes import hash_values
from lore_pipelines.storage.lake import Lake

_SCHEMA = pa.schema({"bearing": pa.string(), "successor": pa.string()})


@dataclass(frozen=True)
class Bearings:
    footprints: Mapping[str, Footprint]
    moves: Mapping[str, Sequence[str]]
    attention: Mapping[str, int]

    @classmethod
    def read(cls, lake: Lake, name: str, current_paths: Mapping[str, str]) -> Self:
        # Without its basis, a footprint changes only if its lines do.
        footprints = {each.key: replace(each, basis="") for each in lake.read(records.FOOTPRINTS, name)}
        attention = {each.key: each.level for each in lake.read(records.ATTENTION, name)}
        return cls(footprints, map_moves(footprints, current_paths), attention)

    def tabulate(self, findings: pa.Table) -> pa.Table:
        """Returns a digest of what bears on each finding, and the key of the one that replaced its lines."""
        rows = findings.select(["key", "source", "files"]).to_pydict()
        keys, facts = dict(zip(rows["source"], rows["key"], strict=True)), []
        for key, source, files in zip(*rows.values(), strict=True):
            footprint, moves = self.footprints.get(source), [self.moves.get(path) for path in files]
            digest = hash_values(repr((footprint, self.attention.get(key), moves)))
            facts.append({"bearing": digest, "successor": keys.get(footprint and footprint.successor)})
        return pa.Table.from_pylist(facts, _SCHEMA)

    def apply(
        self,
        findings: Sequence[Finding],
        decisions: Sequence[Decision],
        edges: Sequence[Edge],
        corrections: Sequence[Correction],
    ) -> tuple[list[Decision], list[Edge]]:
        """Completes the decisions and edges that were linked from the findings."""
        levels = {finding.source: self.attention.get(finding.key, 0) for finding in findings}
        # The files that a person names take the place of a decision's lines.
        filed = {each.seen.id for each in corrections if each.edit.files is not None}
        anchored = (d for d in decisions if d.is_mined and filed.isdisjoint([d.id, *d.aliases]))
        own = {d.id: next(filter(None, map(self.footprints.get, d.sources)), None) for d in anchored}
        placed, edges = apply_footprints(decisions, edges, own, self.moves)
        attention = (max(levels.get(source, 0) for source in each.sources) for each in placed)
        return [replace(d, weight=weigh(d, level)) for d, level in zip(placed, attention, strict=True)], edges
