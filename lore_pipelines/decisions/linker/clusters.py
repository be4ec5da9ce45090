"""Splits findings into clusters that can be linked apart, so that an update links only those that changed.

No finding of one cluster can be merged with a finding of another, or state a relation to it.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from pathlib import Path

import pyarrow as pa

from lore_pipelines.decisions.corrections import Correction
from lore_pipelines.decisions.findings import Finding
from lore_pipelines.decisions.graph import DecisionType
from lore_pipelines.decisions.linker.successions import read_subject
from lore_pipelines.decisions.records import FINDINGS
from lore_pipelines.hashes import hash_values
from lore_pipelines.storage.duck import query

CORRECTED = ""
"""The key of the cluster that holds every decision that a person's correction names."""


def list_clusters(
    findings: pa.Table,
    shas: pa.ChunkedArray,
    current_paths: Mapping[str, str],
    corrections: Sequence[Correction],
    bearings: pa.Table,
) -> pa.Table:
    """Returns each cluster's `key`, its `digest`, and its `findings` in their order.

    `bearings` has a row for each finding, from `Bearings.tabulate`.
    """
    rows = pa.concat_tables([findings, FINDINGS.to_arrow([_stand_in(corrections)])])
    texts = {"path": list(current_paths), "current": list(current_paths.values())}
    subjects = pa.array(map(read_subject, rows["title"].to_pylist()), pa.string())
    facts = query(
        Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"),
        findings=rows.append_column("place", pa.array(range(len(rows)))).append_column("subject", subjects),
        bearings=bearings.append_column("place", pa.array(range(len(bearings)), pa.int64())),
        commits=pa.table({"sha": shas, "position": pa.array(range(len(shas)), pa.int64())}),
        paths=pa.table({name: pa.array(values, pa.string()) for name, values in texts.items()}),
    ).to_pydict()
    clusters = _group(facts["ties"])
    members = [[place for place in places if place < len(findings)] for places in clusters]
    ordered = findings.take(pa.array([place for places in members for place in places], pa.int64()))
    offsets = pa.array(accumulate(map(len, members), initial=0), pa.int32())
    columns = [column.combine_chunks() for column in ordered.columns]
    return pa.table(
        {
            "key": [min(facts["key"][place] for place in places) for places in clusters],
            "digest": [hash_values([facts["digest"][place] for place in places]) for places in clusters],
            "findings": pa.ListArray.from_arrays(
                offsets, pa.StructArray.from_arrays(columns, ordered.column_names)
            ),
        }
    )


def read_clusters(clusters: pa.Table) -> dict[str, list[Finding]]:
    """Returns the findings of rows of `list_clusters`, by key."""
    column = clusters["findings"].combine_chunks()
    findings = iter(FINDINGS.to_records(pa.Table.from_struct_array(column.flatten())))
    sizes = zip(clusters["key"].to_pylist(), column.value_lengths().to_pylist(), strict=True)
    return {key: [next(findings) for _ in range(size)] for key, size in sizes}


def _stand_in(corrections: Sequence[Correction]) -> Finding:
    """Returns a finding with all that the corrections name, which changes when they do."""
    names, files = [id for each in corrections for id in each.named_ids], list[str]()
    for each in corrections:
        files += [*each.seen.affects.files, *each.seen.affects.removed_files, *(each.edit.files or ())]
    digest = hash_values(corrections)
    commits = tuple(sha for each in corrections for sha in each.seen.commits)
    finding = Finding(CORRECTED, "", digest, DecisionType.IMPLEMENTATION, "", ())
    return replace(finding, files=tuple(files), names=tuple(names), commits=commits)


def _group(ties: Sequence[Sequence[int]]) -> list[list[int]]:
    """Returns the connected components of a graph, given the nodes that each node is tied to."""
    parents = list(range(len(ties)))

    def find_root(node: int) -> int:
        while parents[node] != node:
            parents[node] = parents[parents[node]]
            node = parents[node]
        return node

    for node, others in enumerate(ties):
        for other in others:
            parents[find_root(node)] = find_root(other)
    components = defaultdict(list)
    for node in range(len(ties)):
        components[find_root(node)].append(node)
    return list(components.values())
