"""Tells who the interviewer of a dialogue is, and turns the dialogue into questions and answers."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby, pairwise, zip_longest

from lore_pipelines.coverage.labels import drop_affiliation
from lore_pipelines.coverage.records import InterviewerBasis, Speaker
from lore_pipelines.coverage.speaker_words import load_words
from lore_pipelines.coverage.turns import Turn, join_speech
from lore_pipelines.errors import UsageError
from lore_pipelines.text.chinese import to_simplified
from lore_pipelines.text.reasons import ITEMS, join, phrase

_WORD = re.compile(r"[\u3400-\u9fff]|[^\W_\u3400-\u9fff]+(?:'s)?")
_SENTENCE = re.compile(r"[^.!?。！？]+[.!?。！？]*")
_FILLERS = frozenset({"so", "and", "now", "well", "then", "but", "okay", "ok", "um", "uh", "great", "thanks"})
_TAG_QUESTIONS = (["right"], ["you", "know"], ["okay"], ["yeah"], ["对", "吧"], ["是", "吧"])
_SPEAKERS_LISTED = 30


def list_speakers(turns: Sequence[Turn]) -> list[str]:
    return list(dict.fromkeys(turn.speaker for turn in turns if turn.speaker))


def is_conversation(turns: Sequence[Turn], *, is_loose: bool) -> bool:
    """Tells a dialogue without time stamps from a form or notes: people take turns, and one of them asks."""
    spoken = [turn for turn in turns if turn.speaker]
    counts = Counter(turn.speaker for turn in spoken)
    if len(counts) < 2:
        return False
    askers = [turn.speaker for turn in spoken[:-1] if _asks(turn.text)]
    # Headings that recur ask nothing, and in a form whose answers recur, each seems to ask the next question.
    if is_loose and not 0 < len(askers) <= 0.7 * (len(spoken) - 1) + 0.5:
        return False
    if any(
        has_role(name, "interviewers") and (count > 1 or name in askers) for name, count in counts.items()
    ):
        return True
    if sum(len(turn.text) for turn in spoken) < sum(len(turn.text) for turn in turns) / 3:
        return False
    if len(spoken) <= 3 and spoken[0].speaker in askers:
        return True
    is_asking = any(counts[name] > 1 for name in askers) and len(askers) >= min(5, len(spoken) / 5)
    if is_asking and len(spoken) >= 1.3 * len(counts):
        return True
    # Without questions, only the steady back and forth of two people is enough.
    return len(counts) == 2 and len(spoken) >= 6


def find_names(name: str, labels: Sequence[str]) -> list[str]:
    """Returns the labels that are this name or, failing that, have it as a part."""
    words = sorted(_split_words(name))
    same = [each for each in labels if words and words in (sorted(_split_words(each)), _to_person(each))]
    found = [each for each in labels if each == name] or same
    return found or [each for each in labels if words and set(words) <= set(_split_words(each))]


def match_names(given: Sequence[str], speakers: Sequence[str]) -> list[str]:
    """Returns the speakers with these names. Case and order do not matter, and part of a name will do."""
    listed = list_names(speakers)
    advice = phrase("Name the interviewer as the transcript does.")
    chosen: set[str] = set()
    for name in given:
        if not (found := find_names(name, speakers)):
            raise UsageError(
                phrase(
                    "No speaker is named “{name}”. The speakers are {speakers}", name=name, speakers=listed
                ),
                advice,
            )
        if len({tuple(_to_person(each)) for each in found}) > 1:
            raise UsageError(
                phrase("“{name}” fits several speakers: {speakers}", name=name, speakers=list_names(found)),
                advice,
            )
        chosen.update(found)
    if len(chosen) == len(speakers):
        raise UsageError(
            phrase("If every speaker is an interviewer, there are no answers"),
            phrase("Leave out those who answer."),
        )
    return [each for each in speakers if each in chosen]


def guess_interviewers(turns: Sequence[Turn]) -> tuple[list[str], InterviewerBasis | None]:
    speakers = list_speakers(turns)
    if labelled := [each for each in speakers if has_role(each, "interviewers")]:
        return labelled, InterviewerBasis.LABEL
    if len(speakers) < 2:
        return [], None
    candidates = [each for each in speakers if not has_role(each, "interviewees")] or speakers
    spoken = [turn for turn in turns if turn.speaker and not _is_acknowledgement(turn.text)]
    taken = Counter(turn.speaker for turn in spoken)
    asked = Counter(turn.speaker for turn in spoken if _asks(turn.text))
    # An interviewer asks often, and does little else. Of equals, the one who spoke first is taken.
    first = max(candidates, key=lambda each: asked[each] ** 2 / max(taken[each], 1))
    if not asked[first]:
        return [first], InterviewerBasis.FIRST
    replies = Counter(
        turn.speaker for before, turn in pairwise(spoken) if before.speaker == first and _asks(before.text)
    )
    others = [
        each
        for each in candidates
        if asked[each] >= max(2, 0.7 * taken[each]) and replies[each] <= taken[each] / 3
    ]
    chosen = [each for each in speakers if each == first or each in others]
    return chosen if len(chosen) < len(speakers) else [first], InterviewerBasis.QUESTIONS


def summarise_speakers(
    speakers: Sequence[Speaker],
) -> tuple[tuple[str, ...], tuple[str, ...], InterviewerBasis | None]:
    """Returns everyone's name, the interviewers' names, and why those are the interviewers."""
    bases = {each.name: each.interviewer_basis for each in speakers if each.interviewer_basis}
    return tuple(each.name for each in speakers), tuple(bases), next(iter(bases.values()), None)


def describe_interviewers(
    speakers: Sequence[str], interviewers: Sequence[str], basis: InterviewerBasis | None
) -> str:
    """Says whose words do not count, and why. It is empty for a file that is not read by speaker."""
    names = list_names(interviewers)
    match basis:
        case InterviewerBasis.NAMED | InterviewerBasis.LABEL:
            return phrase("Interviewer: {names}. Their words do not count.", names=names)
        case InterviewerBasis.QUESTIONS:
            return phrase(
                "Taken for the interviewer, for asking the questions: {names}. Their words do not count.",
                names=names,
            )
        case InterviewerBasis.FIRST:
            return phrase(
                "Taken for the interviewer, only for speaking first: {names}. Their words do not count.",
                names=names,
            )
    return (
        phrase("Only {names} speaks, so every word counts.", names=list_names(speakers)) if speakers else ""
    )


def list_names(names: Sequence[str]) -> str:
    # A name can have a comma in it.
    return join(
        [f"“{each}”" for each in names[:_SPEAKERS_LISTED]] + ["…"] * (len(names) > _SPEAKERS_LISTED), ITEMS
    )


def pair_turns(turns: Sequence[Turn], interviewers: Collection[str]) -> Iterator[tuple[str, str, str]]:
    """Yields a question, a speaker and the answer, for each person who spoke after the question."""
    spoken = [
        turn
        for turn in turns
        if turn.speaker and not (turn.speaker in interviewers and _is_acknowledgement(turn.text))
    ]
    question = ""
    for is_asking, marked in groupby(_mark_questions(spoken, interviewers), key=lambda each: each[0]):
        run = [turn for _, turn in marked]
        if is_asking:
            question = join_speech([turn.text for turn in run])
            continue
        answers: dict[str, list[str]] = {}
        for turn in run:
            answers.setdefault(turn.speaker, []).append(turn.text)
        yield from ((question, speaker, join_speech(said)) for speaker, said in answers.items())
        question = ""
    # The interviewer's last words are an open question only if they ask something.
    if question.endswith(("?", "？")):
        yield question, "", ""


def _mark_questions(turns: Sequence[Turn], interviewers: Collection[str]) -> Iterator[tuple[bool, Turn]]:
    """Besides the interviewers' turns, marks a question that someone else puts to those who answer."""
    answerers = {turn.speaker for turn in turns if not _only_asks(turn.text)}
    is_reply = False
    for turn, after in zip_longest(turns, turns[1:]):
        is_answered = (
            after is not None and after.speaker != turn.speaker and after.speaker not in interviewers
        )
        is_aside = bool(interviewers) and (is_answered or not (is_reply or turn.speaker in answerers))
        is_asking = turn.speaker in interviewers or (is_aside and _only_asks(turn.text))
        yield is_asking, turn
        is_reply = is_asking and _asks(turn.text)


def _only_asks(text: str) -> bool:
    sentences = (each for each in _SENTENCE.findall(text) if not _is_acknowledgement(each))
    return text.endswith(("?", "？")) and all(
        each.endswith(("?", "？")) and _asks(each) for each in sentences
    )


def _split_words(text: str) -> list[str]:
    return _WORD.findall(to_simplified(unicodedata.normalize("NFKC", text).casefold().replace("’", "'")))


def _to_person(name: str) -> list[str]:
    return sorted(_split_words(drop_affiliation(name)))


def has_role(name: str, role: str) -> bool:
    """Tells whether a label is a role, as in `Interviewer 2` and `Bo Wren (Interviewer)`."""
    parts = re.split(r"[()（）\[\]]", name.lower())
    return any(part.strip().rstrip("0123456789 #") in load_words(role) for part in parts)


def _is_acknowledgement(text: str) -> bool:
    return (
        len(text) < 60
        and not text.endswith(("?", "？"))
        and set(_split_words(text)) <= load_words("acknowledgements")
    )


def _asks(text: str) -> bool:
    """Tells whether a turn asks something near its end. A question earlier in a long turn is rhetorical."""
    for sentence in _SENTENCE.findall(text[-600:])[-3:]:
        if any(each in sentence.lower() for each in load_words("greetings")):
            continue
        words = _split_words(sentence)
        if sentence.endswith(("?", "？")):
            if not any(words[-len(tag) :] == tag for tag in _TAG_QUESTIONS):
                return True
            continue
        start = [word for word in words[:8] if word not in _FILLERS]
        is_opened = any(" ".join(start[:length]) in load_words("openings") for length in (1, 2))
        if is_opened or any(each in sentence for each in load_words("asking")):
            return True
    return False
