"""Decides whether a text is read by speaker, and words the doubts that remain."""

import re
from collections.abc import Sequence
from pathlib import Path

from lore_pipelines.coverage.interviewers import (
    find_names,
    has_role,
    is_conversation,
    list_names,
    list_speakers,
)
from lore_pipelines.coverage.records import Speaker
from lore_pipelines.coverage.speaker_words import load_words
from lore_pipelines.coverage.text_transcripts import count_labels
from lore_pipelines.coverage.turns import Dialogue, Turn, find_dialogue, list_labels
from lore_pipelines.errors import InputError

_FEWEST_TIMES = 3
_START_OF_RECORDING = re.compile(r"\W?(?:00?:00:|00?:0\d\W?$)")


def find_turns(text: str, path: Path, interviewers: Sequence[str]) -> tuple[list[Turn], list[str]]:
    """Returns the turns if the text is to be read by speaker, or else a warning if it looks as if it were."""
    dialogue = _find_with_names(text, interviewers)
    spoken = [turn for turn in dialogue.turns if turn.speaker]
    if spoken and (dialogue.is_captions or interviewers):
        return dialogue.turns, []
    # `Q:` and `A:` say more than a name does, and so do headings that ask.
    questions, answers = count_labels(text)
    is_half_labelled = not answers and any(turn.speaker.lower() == "interviewer" for turn in spoken)
    is_marked = questions > (len(spoken) / 4 if dialogue.is_timed else 0) and not is_half_labelled
    is_recorded = dialogue.is_timed and len(spoken) > len(list_speakers(spoken))
    if not is_marked and (is_recorded or is_conversation(dialogue.turns, is_loose=dialogue.is_loose)):
        return dialogue.turns, []
    names = [name for name in dialogue.recurring if not (is_marked and _is_marker(name))]
    names = [] if dialogue.is_loose and len(names) < 2 else names
    has_times = len(dialogue.times) >= max(_FEWEST_TIMES, 4 * questions)
    is_recording = has_times and not spoken and _START_OF_RECORDING.match(dialogue.times[0])
    if dialogue.is_captions or is_recording:
        raise InputError(
            f"{path} has {'captions' if dialogue.is_captions else 'time stamps'} but no speakers,"
            " so the questions cannot be told from the answers",
            "Export the transcript with the speakers' names, or put `Name:` where each person starts."
            " If every word should count, give --plain-text.",
        )
    if not (names or has_times or (dialogue.is_timed and not is_marked)):
        return [], []
    sign = f"labels that recur ({list_names(names[:4])})" if names else "time stamps"
    step = "give" if spoken else "put `Name:` where each person starts, and give"
    return [], [
        f"{path.name} has {sign}, but was read as plain text, so an interviewer's words would count."
        f" If it is a transcript, {step} --interviewer NAME. If not, --plain-text ends this warning."
    ]


def warn_of_unknown(speakers: Sequence[Speaker]) -> list[str]:
    return [
        f"What “{each.name}” says counts, though it may be the interviewer."
        " If it is, give --interviewer for that name too."
        for each in speakers
        if each.answers and each.name.lower() in load_words("unidentified")
    ]


def _find_with_names(text: str, interviewers: Sequence[str]) -> Dialogue:
    """A label that the user names is a speaker, however little it looks like one."""
    dialogue = find_dialogue(text)
    speakers = list_speakers(dialogue.turns)
    found = {name: find_names(name, speakers) for name in interviewers}
    known = {each for names in found.values() for each in names}
    if not interviewers or (all(found.values()) and len(known) < len(speakers)):
        return dialogue
    labels = list_labels(text, interviewers)
    known.update(each for name in found if not found[name] for each in find_names(name, labels)[:1])
    return find_dialogue(text, known)


def _is_marker(label: str) -> bool:
    return has_role(label, "interviewers") or has_role(label, "interviewees")
