"""Finds each report's nearest neighbours, in memory that grows only with the number of reports."""

from array import array
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, vstack

from lore_pipelines.triage.duplicates.blend import Blend
from lore_pipelines.triage.tokenizer import list_terms

NEAREST = 10
_SHORTLIST = 60
_CELLS_PER_BLOCK = 1_000_000
_BODY_LIMIT = 3000
_SIGNATURE_WEIGHT = 3
_HUB_SHARE = 0.25
_RARE_TERMS_OF_A_SHORT_BODY = 4
# A term in more reports than this says little, and its cost grows with the square of their number.
_MAX_REPORTS_WITH_A_TERM = 2000
# This is added to the number of reports, or in a tiny project any shared word would look common.
_UNSEEN_REPORTS = 50


@dataclass(frozen=True)
class Report:
    title: str
    body: str
    signatures: Sequence[str] = ()


@dataclass(frozen=True)
class Neighbour:
    position: int
    similarity: float
    """The cosine of the two reports' weighted terms."""
    blended: float
    """The similarity with meaning and time counted in."""
    score: float


class Comparison:
    """Compares reports with each other, and with known ones, whose weights stay as they were.

    `known` has the columns that `describe_reports` gives. Positions count the known reports first.
    """

    def __init__(self, reports: Sequence[Report], known: pa.Table, blend: Blend) -> None:
        self._start = len(known)
        self._columns, earlier = _to_matrix(known)
        self._vectors = _vectorise(reports, self._columns, earlier)
        self._positions, self._similarities, self._blended = _shortlist(self._vectors, self._start, blend)
        hubness = np.sort(self._blended, axis=1)[:, -NEAREST:].sum(axis=1) / NEAREST
        self._hubness = np.concatenate([known["hubness"].to_numpy(), hubness], dtype=np.float32)

    def list_nearest(self, position: int) -> list[Neighbour]:
        """Returns the neighbours of one of the new reports, nearest first."""
        row = position - self._start
        others, cosines, blended = self._positions[row], self._similarities[row], self._blended[row]
        scores = self._score(blended, others)
        return [
            Neighbour(int(others[n]), _round(cosines[n]), float(blended[n]), _round(scores[n]))
            for n in np.lexsort((others, -scores))[:NEAREST]
        ]

    def reverse(self, position: int, near: Neighbour) -> Neighbour:
        """Returns the report at `position` as a neighbour of its neighbour."""
        return Neighbour(position, near.similarity, near.blended, _round(self._score(near.blended, position)))

    def describe_reports(self) -> dict[str, pa.Array]:
        """Returns the `terms`, `weights` and `hubness` of each new report."""
        own = self._vectors[self._start :]
        terms = pa.array(list(self._columns), pa.string()).take(own.indices)
        return {
            "terms": pa.ListArray.from_arrays(own.indptr, terms),
            # Rounded weights repeat, so they take a fraction of the space and of the time to write.
            "weights": pa.ListArray.from_arrays(own.indptr, own.data.astype(float).round(4)),
            "hubness": pa.array(self._hubness[self._start :], pa.float64()),
        }

    def _score(self, cosines: NDArray[np.float32] | float, others: NDArray[np.intp] | int) -> NDArray[Any]:
        """Reduces each similarity by a share of the other report's mean similarity to its own neighbours.

        A long or general report is close to many others. This correction for such hubs is known as
        cross-domain similarity local scaling.
        """
        return np.where(np.greater(cosines, 0), cosines - self._hubness[others] * _HUB_SHARE, -1)


def _round(value: Any) -> float:
    return round(max(float(value), 0), 4)


def _to_matrix(known: pa.Table) -> tuple[dict[str, int], Any]:
    """Returns each term's column, and the vectors."""
    terms, weights = known["terms"].combine_chunks(), known["weights"].combine_chunks()
    encoded = terms.flatten().dictionary_encode()
    columns = {term: column for column, term in enumerate(encoded.dictionary.to_pylist())}
    ends = np.cumsum([0, *terms.value_lengths().to_numpy()])
    arrays = weights.flatten().to_numpy(), encoded.indices.to_numpy(), ends
    return columns, csr_matrix(arrays, shape=(len(known), len(columns)), dtype=np.float32, copy=True)


def _vectorise(reports: Sequence[Report], columns: dict[str, int], known: Any) -> Any:
    """Appends TF-IDF vectors, in which title and body weigh the same, unless the body is very short."""
    in_titles = _count((dict.fromkeys(list_terms(each.title), 1) for each in reports), columns)
    in_bodies = _count(map(_count_body, reports), columns)
    titles, bodies = (csr_matrix(each, shape=(len(reports), len(columns))) for each in (in_titles, in_bodies))
    known.resize(known.shape[0], len(columns))
    bodies.data = 1 + np.log(bodies.data)
    count = known.shape[0] + len(reports) + _UNSEEN_REPORTS
    frequency = known.getnnz(axis=0) + (titles + bodies).getnnz(axis=0)
    idf = np.log(count / np.maximum(frequency, 1)).astype(np.float32)
    for matrix in (titles, bodies):
        matrix.data *= idf[matrix.indices]
    padding = _RARE_TERMS_OF_A_SHORT_BODY * np.log(count) ** 2
    return vstack([known, _normalise(_normalise(titles) + _normalise(bodies, padding))], "csr")


def _count_body(report: Report) -> Counter[str]:
    return Counter([*list_terms(report.body[:_BODY_LIMIT]), *(list(report.signatures) * _SIGNATURE_WEIGHT)])


def _count(rows: Iterable[dict[str, int]], columns: dict[str, int]) -> tuple[NDArray[Any], ...]:
    """Returns the three arrays of a CSR matrix of term counts. New terms are added to `columns`."""
    counts, indices, ends = array("f"), array("i"), array("i", [0])
    for row in rows:
        counts.extend(row.values())
        indices.extend(columns.setdefault(term, len(columns)) for term in row)
        ends.append(len(indices))
    return np.array(counts), np.array(indices), np.array(ends)


def _normalise(matrix: Any, padding: float = 0) -> Any:
    lengths = np.sqrt(np.asarray(matrix.multiply(matrix).sum(axis=1)).ravel() + padding)
    matrix.data /= np.repeat(lengths, np.diff(matrix.indptr))
    return matrix


def _shortlist(vectors: Any, first: int, blend: Blend) -> tuple[NDArray[Any], ...]:
    """Returns the positions, similarities and blended similarities of the nearest rows, from `first` on."""
    count, frequency = vectors.shape[0], vectors.getnnz(axis=0)
    vectors = vectors[:, np.flatnonzero((frequency > 1) & (frequency <= _MAX_REPORTS_WITH_A_TERM))]
    kept, step, transposed = min(_SHORTLIST, count - 1), max(_CELLS_PER_BLOCK // count, 1), vectors.T.tocsr()
    positions, similarities, blended = [], [], []
    for start in range(first, count, step):
        block = (vectors[start : start + step] @ transposed).toarray()
        with_meaning = blend.add_meaning(block, start)
        np.fill_diagonal(with_meaning[:, start:], -1)
        best = np.argpartition(-with_meaning, kept - 1, axis=1)[:, :kept].copy()
        nearness = blend.weigh_time(np.arange(start, start + len(block))[:, np.newaxis], best)
        positions.append(best)
        similarities.append(np.take_along_axis(block, best, axis=1))
        blended.append(np.take_along_axis(with_meaning, best, axis=1) * nearness)
    return tuple(map(np.concatenate, (positions, similarities, blended)))
