"""Splits a thread into turns, one per note, and finds the cues of `cues.toml` in each sentence."""

import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from lore_pipelines.discourse.model.schema import Thread
from lore_pipelines.text.sentences import split_sentences
from lore_pipelines.tracker.prose import to_prose
from lore_pipelines.tracker.records import Note

_CUES = {
    name: (re.compile(rf"(?<![\w'])(?:{cue['en']})(?!\w)", re.ASCII), re.compile(cue["zh"]))
    for name, cue in tomllib.loads(Path(__file__).with_name("cues.toml").read_text(encoding="utf-8")).items()
}
_PLACEHOLDERS = [
    (re.compile(r"\[([^\]]{1,200})\]\([^)]{0,2000}+\)"), r"\1 url"),
    (re.compile(r"https?://\S+"), "url"),
    (re.compile(r"`[^`]*`"), "code"),
    (re.compile(r"[#!]\d+"), "ref"),
    (re.compile(r"\b(?=[a-f]*\d)[0-9a-f]{7,64}\b"), "sha"),
    (re.compile(r"@[a-z0-9_.-]+[,:]?|[*~]|^[-•] "), ""),
    (re.compile("’"), "'"),
]
SETTLING = frozenset({"choose", "reject", "done", "promise"})
"""The cues by which a sentence settles a question."""
_CONDITION = re.compile(r"\b(?:if|whether|unless) [^,;]*|(?:如果|假如|要是)[^，；]*")
_HALF_NOTE = 1500
_FIRST_NOTES, _LAST_NOTES = 2, 12


@dataclass(frozen=True)
class Sentence:
    text: str
    """The sentence as it was written, apart from white space."""
    plain: str
    """The sentence in lower case, with a placeholder for each link, hash and piece of code."""
    cues: frozenset[str]


@dataclass(frozen=True)
class Turn:
    note: Note
    sentences: tuple[Sentence, ...]
    cues: frozenset[str]
    is_opening: bool
    by_opener: bool

    @property
    def plain(self) -> str:
        return " ".join(sentence.plain for sentence in self.sentences)


def split_turns(thread: Thread) -> list[Turn]:
    """Returns the turns. Long threads and notes keep only their ends, or every cue would occur somewhere."""
    notes = thread.notes[:_FIRST_NOTES] + thread.notes[_FIRST_NOTES:][-_LAST_NOTES:]
    turns = []
    for index, note in enumerate(notes):
        sentences = tuple(map(_parse_sentence, _split_note(to_prose(note.body))))
        cues = {cue for sentence in sentences for cue in sentence.cues}
        cues |= {"approve"} if note.verdict == "approved" else set()
        cues |= {"propose"} if "```suggestion" in note.body else set()
        by_opener = note.author == thread.opener
        turns.append(Turn(note, sentences, frozenset(cues), index == 0 and by_opener, by_opener))
    return turns


def _split_note(prose: str) -> list[str]:
    if len(prose) <= 2 * _HALF_NOTE:
        return split_sentences(prose)
    return split_sentences(prose[:_HALF_NOTE]) + split_sentences(prose[-_HALF_NOTE:])[1:]


def _parse_sentence(text: str) -> Sentence:
    plain = text.lower()
    for pattern, placeholder in _PLACEHOLDERS:
        plain = pattern.sub(placeholder, plain)
    plain = plain.strip()
    # To save time, the `zh` patterns are skipped for ASCII text, unless it may have "+1" or an emoji's code.
    is_english = plain.isascii() and "+1" not in plain and ":" not in plain
    cues = {
        name for name, (en, zh) in _CUES.items() if en.search(plain) or (not is_english and zh.search(plain))
    }
    if plain.rstrip(")\"'").endswith(("?", "？")):
        # A question about closing or choosing does not itself close or choose.
        cues = cues - {"approve", "agree", "done", "choose", "reject", "close", "answer"} | {"question"}
    elif "undecided" in cues:
        cues -= {"choose"}
    elif (stated := _CONDITION.sub("", plain)) != plain:
        cues -= SETTLING - {name for name in SETTLING if any(each.search(stated) for each in _CUES[name])}
    return Sentence(text, plain, frozenset(cues if "choose" in cues else cues - {"announce"}))
