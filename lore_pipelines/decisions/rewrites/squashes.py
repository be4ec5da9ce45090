"""Splits the message of a squashed commit into the messages that were joined in it."""

import re
from dataclasses import dataclass
from functools import cached_property

from lore_pipelines.decisions.parsers.messages import PULL_SUFFIX, to_keywords
from lore_pipelines.decisions.rewrites.sketches import LONGEST_MESSAGE

SQUASH_TITLE = "Squashed commit of the following:"
NAMED_COMMIT = re.compile(r"^(?:\(cherry picked from )?commit ([0-9a-f]{40,64})\b", re.M)

# What `git merge --squash` and `git rebase` write around the messages, and signatures.
_HEADER = re.compile(r"^commit [0-9a-f]{40,64}\b.*\n(?:\w+: .*\n)+\s*", re.M)
_FRAME = re.compile(rf"\A{SQUASH_TITLE}$|^# .*|^-{{3,}}$|^ *[\w-]+-[Bb]y: .*", re.M)
_SUBJECT = re.compile(r"[^\n]{0,119}[^\n.:,;!?。：，；！？]")
_FOOTER = re.compile(
    r"(?i)(?:[\w-]+-id|why|rationale|reason|decision|constraint|rejected|alternatives?"
    r"|breaking[ -]change|note|refs?|see)[:：]|(?:fix(?:es)?|close[sd]?|resolves?) \S*#\d|https?:|[-+] "
)


@dataclass(frozen=True)
class Piece:
    """One of the joined messages."""

    subject: str
    body: str

    @cached_property
    def body_words(self) -> set[str]:
        # The space keeps a start such as "Why: " from being dropped as the prefix of a title.
        return to_keywords(f" {self.body}")

    @cached_property
    def words(self) -> set[str]:
        return to_keywords(self.subject) | self.body_words


def split_message(message: str) -> list[Piece]:
    """Returns at least one piece. A paragraph of one short line with no full stop starts a new one."""
    text = _FRAME.sub("", _HEADER.sub("* ", message[:LONGEST_MESSAGE]))
    found: list[tuple[str, list[str]]] = []
    for paragraph in filter(None, map(str.strip, re.split(r"\n\s*\n", text))):
        lines = [line.strip() for line in paragraph.split("\n")]
        is_subject = len(lines) == 1 and _SUBJECT.fullmatch(paragraph) and not _FOOTER.match(paragraph)
        if all(line.startswith("* ") for line in lines):
            found += [(line[2:], []) for line in lines]
        elif is_subject or not found:
            found.append((lines[0], ["\n".join(lines[1:])]))
        else:
            found[-1][1].append("\n".join(lines))
    pieces = [Piece(PULL_SUFFIX.sub("", subject), "\n\n".join(body).strip()) for subject, body in found]
    return pieces or [Piece("", "")]


def measure_overlap(words: set[str], others: set[str]) -> float:
    """Returns the share of the words that are among the others."""
    return len(words & others) / max(len(words), 1)
