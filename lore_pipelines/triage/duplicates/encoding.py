"""Builds the `issue_vectors` stage, which gives the opening passage of each issue its vector.

A vector depends on nothing but its own issue, so an update gives the same rows as a full build.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence

import pyarrow as pa

from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import Encoder, find_passage_encoders
from lore_pipelines.progress import track
from lore_pipelines.stages.changes import replace_rows
from lore_pipelines.stages.stage import Changes, Output
from lore_pipelines.storage.arrow_rows import keep_rows
from lore_pipelines.storage.duck import query
from lore_pipelines.tracker.lookup import read_items
from lore_pipelines.tracker.prose import to_prose
from lore_pipelines.tracker.records import ITEM_DIGESTS, EntityType, TrackerItem
from lore_pipelines.triage.boilerplate import is_heading, strip_boilerplate
from lore_pipelines.triage.records import ISSUE_VECTORS, VECTOR_TYPE, IssueVector
from lore_pipelines.triage.tokenizer import reads_as_english

_MAX_BODY_CHARS = 8000
# The encoders read 128 tokens.
_MAX_PASSAGE_CHARS = 1000
_TEXTS_AT_ONCE = 256
_URL = re.compile(r"https?://\S+")
_KEYS = """
SELECT id AS key, hash(text, $models) AS digest FROM digests WHERE entity_type = 'issue' ORDER BY key
"""


def name_models(home: Home) -> str:
    """Identifies the encoders that the home can use. It is empty if there is none."""
    return " ".join(encoder.model.fingerprint for encoder in find_passage_encoders(home))


def list_keys(home: Home, name: str) -> pa.Table:
    digests = home.lake.scan(ITEM_DIGESTS, ["id", "entity_type", "text"], [name])
    return query(_KEYS, digests=digests, models=name_models(home))


def build_vectors(home: Home, name: str) -> Output:
    return Output({ISSUE_VECTORS: _make_rows(home, name, None)})


def update_vectors(home: Home, name: str, changes: Changes) -> Output:
    if not changes.keys:
        return Output()
    rows = _make_rows(home, name, changes.changed)
    return Output({ISSUE_VECTORS: replace_rows(home, ISSUE_VECTORS, name, "item_id", changes.keys, rows)})


def encode_issues(
    issues: Sequence[TrackerItem], encoders: Sequence[Encoder]
) -> Iterator[tuple[str, str, bytes]]:
    """Yields each issue's ID, its encoder's name and its vector.

    English goes to the last of the passage encoders, since the English one finds more duplicates.
    """
    passages = defaultdict[Encoder, list[tuple[str, str]]](list)
    for issue in issues:
        passage = _to_passage(issue)
        is_english = passage.isascii() or (encoders[-1].can_read(passage) and reads_as_english(passage))
        passages[encoders[-1] if is_english else encoders[0]].append((issue.id, passage))
    for encoder, own in passages.items():
        for start in track(range(0, len(own), _TEXTS_AT_ONCE), "issue vectors"):
            ids, texts = zip(*own[start : start + _TEXTS_AT_ONCE], strict=True)
            for id, vector in zip(ids, encoder.encode(texts), strict=True):
                yield id, encoder.model.repository, vector.astype(VECTOR_TYPE).tobytes()


def _make_rows(home: Home, name: str, ids: Collection[str] | None) -> list[IssueVector]:
    issues = [item for item in read_items(home, name, ids) if item.entity_type is EntityType.ISSUE]
    stored = keep_rows(home.lake.read_arrow(ITEM_DIGESTS, name), "id", [issue.id for issue in issues])
    digests = dict(ITEM_DIGESTS.to_tuples(stored, ["id", "text"]))
    encoded = sorted(encode_issues(issues, find_passage_encoders(home)))
    return [IssueVector(id, digests[id], model, vector) for id, model, vector in encoded]


def _to_passage(issue: TrackerItem) -> str:
    """Returns the title and the author's prose, or the code and logs of an issue that has nothing else."""
    lines = strip_boilerplate(issue.body[:_MAX_BODY_CHARS], ()).splitlines()
    body = "\n".join(line for line in lines if not is_heading(line))
    return " ".join(_URL.sub(" ", f"{issue.title}\n{to_prose(body) or body}").split())[:_MAX_PASSAGE_CHARS]
