"""The features of the shipped model of an item's type.

They leave out template text, because a template means nothing outside its own project.
"""

import re
from collections.abc import Sequence

from lore_pipelines.llm import linear
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.triage.duplicates.signatures import find_signatures
from lore_pipelines.triage.enums import ItemType
from lore_pipelines.triage.model.passages import Passages
from lore_pipelines.triage.model.schema import Submission
from lore_pipelines.triage.tokenizer import measure_length, reads_as_english

_MAX_PROSE_LENGTH = 1200
_MAX_ENCODED_LENGTH = 100
_CUES = frozenset({*ItemType, "high", "critical", "confused", "steps", "expected", "goal"})
_URL = re.compile(r"https?://\S+")
_FOREIGN_LETTER = re.compile(r"[^\W\x00-\x7f]")


def _join_prose(passages: Passages) -> str:
    return _URL.sub(" ", " ".join(each.text for each in passages.body))[:_MAX_PROSE_LENGTH]


def is_english(passages: Passages) -> bool:
    title, prose = passages.title.text, _join_prose(passages)
    return not _FOREIGN_LETTER.search(title) and reads_as_english(prose)


def extract_features(submission: Submission, passages: Passages) -> dict[str, float]:
    """Returns a submission's word, character and cue features.

    Cues have the same names in every language, so what is learnt from them in one language carries over.
    """
    title, prose = submission.title.strip(), _join_prose(passages)
    facts = {
        *(f"title {name}" for name in passages.title.cues & _CUES),
        *(f"first {name}" for each in passages.body[:2] for name in each.cues & _CUES),
        *(f"body {name}" for each in passages.body for name in each.cues & _CUES),
        *(["title asks"] if title.endswith(("?", "？", "吗", "呢")) else []),
        *(["body asks"] if re.search("[?？]", prose) else []),
        *(["error"] if find_signatures(submission.text[:5000]) else []),
        *(["short"] if measure_length(prose) < 12 else []),
    }
    return {
        **dict.fromkeys(sorted(facts), 0.35),
        **linear.extract_word_features(title, "title", 0.6),
        **linear.extract_word_features(" ".join(title.split()[:1]), "lead", 0.25),
        **linear.extract_character_features(title, "title", 0.5),
        **linear.extract_word_features(prose, "body", 0.9),
    }


def encode_titles(submissions: Sequence[Submission], encoder: Encoder) -> list[dict[str, float]]:
    """Returns each title's vector as features. Encoding the bodies too is slower, and measured no better."""
    vectors = encoder.encode([each.title[:_MAX_ENCODED_LENGTH] for each in submissions])
    return [linear.extract_vector_features(vector, "title") for vector in vectors]
