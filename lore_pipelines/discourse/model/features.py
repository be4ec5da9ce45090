"""The features for predicting a thread's type, and for finding the note that is its evidence."""

import math
import re
from collections.abc import Sequence, Set
from itertools import pairwise

from lore_pipelines.discourse.model.schema import Thread
from lore_pipelines.discourse.model.turns import SETTLING, Turn
from lore_pipelines.discourse.records import AnalysisType
from lore_pipelines.llm.encoder.embeddings import Encoder
from lore_pipelines.llm.linear import Features, extract_vector_features, extract_word_features
from lore_pipelines.tracker.records import DiscussionKind

_DISPUTING = frozenset({"object", "undecided"})
_ARGUING = _DISPUTING | {"opinion", "contrast", "alternative"}
_CLOSING = SETTLING | {"close", "approve", "agree", "pointer", "satisfied", "meeting"}
_TITLE_ASKS = re.compile(
    r"(?i)^\W*(?:how|what|why|where|which|is|are|can|does|do)\b|如何|怎么|吗|请问|为什么"
)
_TITLE_OFFERS_CHOICE = re.compile(r"(?i)\b(?:should|or|vs|proposal|rfc|consider)\b|还是|是否|要不要|方案")
# The scale of each group of features, where structural features have 1. Regularisation holds a larger feature
# back less.
_WORD_SCALE, _VECTOR_SCALE, _CUE_SCALE, _SETTING_SCALE = 2.2, 2.5, 0.7, 0.6
_ENCODED_BYTES = 110


def extract_thread_features(
    threads: Sequence[Thread], turns: Sequence[Sequence[Turn]], encoder: Encoder | None
) -> list[Features]:
    """Returns each thread's features for the type model.

    The encoder reads only the start of the last note. Giving it three times as much text measured no better.
    """
    plain = list(map(_extract_plain_features, threads, turns))
    if encoder is None:
        return list(plain)
    endings = [
        each[-1].plain.encode(errors="replace")[:_ENCODED_BYTES].decode(errors="ignore") for each in turns
    ]
    vectors = (extract_vector_features(vector, "ending", _VECTOR_SCALE) for vector in encoder.encode(endings))
    return [features | vector for features, vector in zip(plain, vectors, strict=True)]


def name_setting(thread: Thread) -> str:
    return "review" if thread.kind is DiscussionKind.REVIEW else (thread.entity_type or "issue")


def _extract_plain_features(thread: Thread, turns: Sequence[Turn]) -> dict[str, float]:
    setting = name_setting(thread)
    title = "" if setting == "review" else thread.title
    replies = [turn for turn in turns if not turn.is_opening]
    features = {
        **_extract_cue_features(turns, replies),
        **_extract_support_features(replies),
        **_extract_question_features(title, turns, replies),
        **_extract_dispute_features(title, turns, replies),
        "thread": 1.0,
        "no reply": not replies,
        "replies": math.log1p(min(len(replies), 10)) / 2,
        "length": math.log1p(min(sum(len(turn.sentences) for turn in replies), 40)) / 2,
    }
    features = {name: float(value) for name, value in features.items() if value}
    # Each feature is repeated for its setting: "Fixed" accepts a suggestion in a review, but on an issue it
    # only reports.
    features |= {f"{setting} {name}": _SETTING_SCALE * value for name, value in features.items()}
    for prefix, text in [
        ("topic", f"{title} {turns[0].plain[:200]}"),
        ("replies", " ".join(turn.plain for turn in replies)),
        ("ending", " ".join(turn.plain for turn in replies[-1:])),
    ]:
        features |= extract_word_features(text, prefix, _WORD_SCALE)
    return features


def _extract_cue_features(turns: Sequence[Turn], replies: Sequence[Turn]) -> dict[str, float]:
    opening_cues = {"question", "ask", "propose", "alternative", "fault", "opinion", "object"}
    names = [f"opening {cue}" for cue in sorted(turns[0].cues & opening_cues) if turns[0].is_opening]
    shares: dict[str, float] = {}
    for from_end, turn in enumerate(reversed(replies)):
        positions = ["reply", "opener" if turn.by_opener else "other", *["last", "late"][from_end:]]
        for cue in sorted(turn.cues):
            names += [f"{position} {cue}" for position in positions]
            shares[f"share {cue}"] = shares.get(f"share {cue}", 0) + _CUE_SCALE / len(replies)
    return dict.fromkeys(names, _CUE_SCALE) | shares


def _extract_support_features(replies: Sequence[Turn]) -> dict[str, float]:
    others = [turn for turn in replies if not turn.by_opener]
    approvers, supporters = _count_authors(others, {"approve"}), _count_authors(others, {"approve", "agree"})
    is_settled = any(turn.cues & SETTLING for turn in replies)
    return {
        "monologue": not others,
        "two others": len({turn.note.author for turn in others}) > 1,
        "one approver": approvers == 1,
        "two approvers": 1.5 * (approvers > 1),
        "two supporters": supporters > 1,
        "approved and supported": approvers > 0 and supporters > 1,
        "only approval": supporters > 1 and not is_settled,
        "settled": is_settled,
        "announced": 2.0 * any("announce" in turn.cues for turn in replies),
    }


def _extract_question_features(
    title: str, turns: Sequence[Turn], replies: Sequence[Turn]
) -> dict[str, float]:
    opening = turns[0].cues if turns[0].is_opening else frozenset()
    has_mark = title.rstrip().endswith(("?", "？"))
    asks = has_mark or "question" in opening
    is_answered = any(not turn.by_opener for turn in replies)
    is_opener_satisfied = any(turn.by_opener and turn.cues & {"satisfied", "thank"} for turn in replies)
    return {
        "title asks": has_mark,
        "title has a question word": bool(_TITLE_ASKS.search(title)),
        "asked and replied": asks and is_answered,
        "asked, not proposed": is_answered and (asks or "ask" in opening) and "propose" not in opening,
        "asker satisfied": asks and is_opener_satisfied,
        "opener last": 0.5 * turns[-1].by_opener,
    }


def _extract_dispute_features(title: str, turns: Sequence[Turn], replies: Sequence[Turn]) -> dict[str, float]:
    closed_at = _find_last(replies, _CLOSING)
    settled_at = _find_last(replies, SETTLING | {"close", "approve"})
    open_arguments = sum(bool(turn.cues & _ARGUING) for turn in replies[closed_at + 1 :])
    authors = [turn.note.author for turn in turns]
    retorts = sum(a == c != b for a, b, c in zip(authors, authors[1:], authors[2:], strict=False))
    return {
        "title offers a choice": bool(_TITLE_OFFERS_CHOICE.search(title)),
        "proposal taken": any(
            first.note.author != second.note.author and "propose" in first.cues and second.cues & SETTLING
            for first, second in pairwise(turns)
        ),
        "dispute last": _find_last(replies, _DISPUTING) > settled_at,
        "two dispute": _count_authors(replies, _DISPUTING) > 1,
        "arguers": min(_count_authors(replies, _ARGUING), 3) / 2,
        "arguments left open": min(open_arguments, 3) / 1.5,
        "nothing closes": closed_at < 0,
        "back and forth": min(retorts, 3) / 3,
    }


def _count_authors(turns: Sequence[Turn], cues: Set[str]) -> int:
    return len({turn.note.author for turn in turns if turn.cues & cues})


def _find_last(turns: Sequence[Turn], cues: frozenset[str]) -> int:
    return max((index for index, turn in enumerate(turns) if turn.cues & cues), default=-1)


def extract_turn_features(turns: Sequence[Turn], index: int, analysis_type: AnalysisType) -> dict[str, float]:
    """Returns one turn's features for the evidence model.

    Each feature is repeated for the thread's type, because an answer tends to come early and a decision late.
    """
    turn, later = turns[index], turns[index + 1 :]
    shape = {
        "opening": turn.is_opening,
        "by opener": turn.by_opener,
        "last": not later,
        "last but one": len(later) == 1,
        "first answer": not turn.by_opener and all(each.by_opener for each in turns[:index]),
        "last to settle": bool(turn.cues & SETTLING) and not any(each.cues & SETTLING for each in later),
        "thanked": bool(later) and bool(later[0].cues & {"satisfied", "thank"}),
        "wordless": not turn.sentences,
    }
    features = {name: 1.0 for name, holds in shape.items() if holds} | dict.fromkeys(sorted(turn.cues), 1.0)
    features |= {"place": (index + 1) / len(turns), "share": 2 / len(turns)}
    features["length"] = math.log1p(len(turn.sentences)) / 2
    typed = {f"{analysis_type} {name}": value for name, value in features.items()}
    return features | typed | extract_word_features(turn.plain, "note")
