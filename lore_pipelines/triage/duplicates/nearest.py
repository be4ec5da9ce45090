"""Finds each report's nearest neighbours by TF-IDF, in memory that grows only with the number of reports."""

from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lore_pipelines.triage.tokenizer import list_terms

NEAREST = 10
_SHORTLIST = 40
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
    score: float


def find_nearest(reports: Sequence[Report]) -> Iterator[list[Neighbour]]:
    """Yields each report's neighbours, nearest first.

    A long or general report is close to many others. So its score is reduced by a share of its mean
    similarity to its own neighbours. This correction for hubs is known as cross-domain similarity local
    scaling.
    """
    if len(reports) < 2:
        yield from ([] for _ in reports)
        return
    positions, similarities = _shortlist(_vectorise(reports))
    hubness = np.sort(similarities, axis=1)[:, -NEAREST:].sum(axis=1) / NEAREST
    for others, cosines in zip(positions, similarities, strict=True):
        scores = np.where(cosines > 0, cosines - hubness[others] * _HUB_SHARE, -1)
        yield [
            Neighbour(int(others[n]), round(float(cosines[n]), 4), round(max(float(scores[n]), 0), 4))
            for n in np.lexsort((others, -scores))[:NEAREST]
        ]


def _vectorise(reports: Sequence[Report]) -> Any:
    """Returns TF-IDF vectors in which title and body weigh the same, unless the body is very short."""
    columns: dict[str, int] = {}
    in_titles = _count((dict.fromkeys(list_terms(each.title), 1) for each in reports), columns)
    in_bodies = _count(map(_count_body, reports), columns)
    titles, bodies = (csr_matrix(each, shape=(len(reports), len(columns))) for each in (in_titles, in_bodies))
    bodies.data = 1 + np.log(bodies.data)
    frequency = (titles + bodies).getnnz(axis=0)
    idf = np.log((len(reports) + _UNSEEN_REPORTS) / np.maximum(frequency, 1)).astype(np.float32)
    for matrix in (titles, bodies):
        matrix.data *= idf[matrix.indices]
    padding = _RARE_TERMS_OF_A_SHORT_BODY * np.log(len(reports) + _UNSEEN_REPORTS) ** 2
    vectors = _normalise(_normalise(titles) + _normalise(bodies, padding))
    return vectors[:, np.flatnonzero((frequency > 1) & (frequency <= _MAX_REPORTS_WITH_A_TERM))]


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


def _shortlist(vectors: Any) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    count = vectors.shape[0]
    kept, step, transposed = min(_SHORTLIST, count - 1), max(_CELLS_PER_BLOCK // count, 1), vectors.T.tocsr()
    positions, similarities = [], []
    for start in range(0, count, step):
        block = (vectors[start : start + step] @ transposed).toarray()
        np.fill_diagonal(block[:, start:], -1)
        best = np.argpartition(-block, kept - 1, axis=1)[:, :kept].copy()
        positions.append(best)
        similarities.append(np.take_along_axis(block, best, axis=1))
    return np.concatenate(positions), np.concatenate(similarities)
