"""Finds the answers that a sender typed into a copied message that has no `>` marks, as in Outlook.

They are found by colour, highlight or bold, by a tag such as `[Anna]`, by capitals, or by their place after
a question. Without a note that points below, only tags count.
"""

import re
from collections import Counter
from collections.abc import Callable
from itertools import groupby

from lore_pipelines.mail.parsers.colours import Look, Run, read_runs
from lore_pipelines.mail.parsers.headings import find_heading
from lore_pipelines.mail.parsers.history import HISTORY_CHARACTERS
from lore_pipelines.mail.parsers.phrases import compile_phrases, join_phrases
from lore_pipelines.mail.parsers.quotes import split_quotes

MOST_ANSWERS = 100
HTML_CHARACTERS = 2_000_000

_ANSWER_NOTE = compile_phrases("answer_notes", "(?m){}")
_BELOW_NOTE = compile_phrases("below_notes")
_COLOUR_NOTE = compile_phrases("colour_notes")
_COLOURS = {name: compile_phrases(name) for name in ("red", "yellow", "green", "blue", "purple", "bold")}
_HERE = compile_phrases("below_words")
_OTHER_TAG = compile_phrases("other_tags")
_NAME = r"[^\W\d_][^\W\d_]{0,14}+(?:[ .,]{1,2}[^\W\d_]{1,15}+){0,2}\.?"
_TAG = re.compile(
    rf"(?:^|(?<=[\s?？。.]))(?:[\[【](?P<bracket>{_NAME})(?: [\d/.-]{{3,10}})?[:：]?[\]】](?![(<])"
    rf"|(?P<arrows>[^\W\d_]{{1,15}}+) ?>>++)"
    rf"|(?:^|(?<=[?？。])\s*+)(?:(?P<word>(?i:{join_phrases('answer_tags')}))|(?P<name>{_NAME})) ?[:：](?!//)"
    r"|(?:^|(?<=[?？])\s*+)(?P<arrow>-{1,2}>|={1,2}>|→)"
)
_MAY_HAVE_TAG = re.compile(r"[\[【答]|>>")
_ITEM = re.compile(r"\(?\d{1,2}[.)、）]|[a-z][.)] |[-*•·] |Q\d?[:.]|[问問][:：]")
_AFTER_QUESTION = re.compile(r"(?:\?(?=\s)|？)[)）\"”]?\s*+([^?？]++)$")
_CAPITALS = re.compile(r"(?:^|(?<=[?.:!] ))\s*+([^a-z<\u2e80-\uffff]++)$")
_CAPITAL_WORD = re.compile(r"\b[A-Z]{2,}\b")
_WORD = re.compile(r"[^\W\d_]++")
_LONGEST_NOTE = 600
_LONGEST_LINE = 2_000
_WRAPPED = range(60, 81)


def find_inline_answers(new_text: str, quoted_text: str, read_html: Callable[[], str | None]) -> list[str]:
    """Returns the pieces of `quoted_text` that the sender typed, in order. White space in them may differ.

    `read_html` is called only if the new text points at answers below.
    """
    note = new_text[:_LONGEST_NOTE]
    says_answers = bool(_ANSWER_NOTE.search(note))
    colours = _list_named_colours(note)
    points_below = says_answers or colours is not None or bool(_BELOW_NOTE.search(note))
    if not quoted_text or not (points_below or _MAY_HAVE_TAG.search(quoted_text, 0, 5_000)):
        return []
    lines = [line.strip()[:_LONGEST_LINE] for line in quoted_text[:HISTORY_CHARACTERS].splitlines()]
    heading = find_heading(lines)
    if heading is None or (heading.is_forward and not says_answers):
        return []
    written = split_quotes("\n".join(lines[heading.end :]))[0]
    own_words = _list_names(f"{new_text[-_LONGEST_NOTE:]} {' '.join(lines[: heading.start])[:300]}")
    found: list[str] = []
    if written and points_below and (html := read_html()):
        found = _find_coloured(html[:HTML_CHARACTERS], written, colours or set())
    body = written.splitlines()
    found = found or _find_tagged(body, own_words, is_announced=points_below)
    # A colour alone may be that of changes in an attachment.
    if not found and (says_answers or (colours is not None and _HERE.search(note))):
        found = _find_capitals(body) or _find_after_questions(body)
    whole = _squash(quoted_text[:HISTORY_CHARACTERS])
    pieces = (" ".join(piece.split()) for piece in found[:MOST_ANSWERS])
    return [piece for piece in pieces if any(map(str.isalnum, piece)) and _squash(piece) in whole]


def _squash(text: str) -> str:
    return "".join(text.split())


def _list_named_colours(note: str) -> set[str] | None:
    """Returns the colours that a note gives for its answers, or None if it speaks of no marking."""
    phrases = " ".join(_COLOUR_NOTE.findall(note))
    return {name for name, words in _COLOURS.items() if words.search(phrases)} if phrases else None


def _list_names(text: str) -> set[str]:
    """Returns the words, and the initials of neighbouring words, by which the sender may tag an answer."""
    words = [word for word in _WORD.findall(text) if not word.islower()]
    initials = ["".join(word[0] for word in words[at : at + n]) for at in range(len(words)) for n in (2, 3)]
    return {word.lower() for word in words + initials}


def _find_coloured(html: str, written: str, named: set[str]) -> list[str]:
    lines = read_runs(html)
    texts = [" ".join("".join(run.text for run in line).split()) for line in lines]
    if (heading := find_heading(texts)) is None:
        return []
    below = find_heading(texts, heading.end)
    lines = lines[heading.end : below.start if below else None][: 20 * MOST_ANSWERS]
    # This leaves out the signature, whose colours mean nothing.
    text = _squash(written)
    lines = [line for line in lines if any(_squash(run.text)[:40] in text for run in line[:20])]
    if not lines:
        return []
    usual = lines[0][0].look

    def differs(look: Look) -> bool:
        return (look.colour, look.highlight) != (usual.colour, usual.highlight)

    def is_named(look: Look) -> bool:
        return (differs(look) and bool({look.colour, look.highlight} & named)) or (
            "bold" in named and look.is_bold and not usual.is_bold
        )

    return _collect(lines, is_named, anywhere=True) or _collect(
        lines, lambda look: differs(look) and bool(look.colour or look.highlight), anywhere=False
    )


def _collect(lines: list[list[Run]], is_answer: Callable[[Look], bool], *, anywhere: bool) -> list[str]:
    """Returns the runs that look like answers. Colour inside a sentence is the first writer's emphasis."""
    found = []
    for line in lines:
        groups = groupby(line, lambda run: is_answer(run.look))
        parts = [(chosen, "".join(run.text for run in runs).strip()) for chosen, runs in groups]
        for at, (chosen, words) in enumerate(parts):
            starts = at == 0 or parts[at - 1][1][-1] in "?？.。:：!！)）;；"
            ends = at == len(parts) - 1
            if chosen and (anywhere or (ends and (starts or words[-1] not in ".。")) or (at and starts)):
                found.append(words)
    return found


def _find_tagged(lines: list[str], own_words: set[str], *, is_announced: bool) -> list[str]:
    """Returns what follows tags such as "[Anna]". Without a note, a tag must be the sender's name or "答"."""
    tags = [(at, tag) for at, line in enumerate(lines) if (tag := _find_tag(line, own_words))]
    counts = Counter(tag[tag.lastgroup or 0] for _, tag in tags)
    has_labelled_questions = any(line.startswith(("问", "問", "Q:", "Question")) for line in lines)
    tagged_lines = {at for at, _ in tags}
    found = []
    for at, tag in tags:
        label = tag[tag.lastgroup or 0]
        before = lines[at][: tag.start()].strip() or next(filter(None, lines[max(0, at - 2) : at][::-1]), "")
        follows_question = before.endswith(("?", "？"))
        if tag["word"]:
            is_answer = is_announced or (follows_question and not has_labelled_questions)
        elif tag["arrow"]:
            is_answer = is_announced and follows_question
        elif label.lower().split()[0] in own_words:
            is_answer = is_announced or follows_question or (counts[label] > 1 and not tag["name"])
        else:
            is_answer = is_announced and (follows_question or counts[label] > 1)
        if is_answer and before:
            found.append(_read_on(lines, at, tag.end(), tagged_lines).lstrip(":： "))
    return found


def _find_tag(line: str, own_words: set[str]) -> re.Match[str] | None:
    for tag in _TAG.finditer(line):
        is_label = tag["name"] and tag["name"].lower() not in own_words
        # Outlook shows an attachment as <<name>>.
        if _OTHER_TAG.fullmatch(tag["bracket"] or "") or (tag["arrows"] and "<<" in line):
            return None
        if not is_label:
            return tag
    return None


def _read_on(lines: list[str], at: int, start: int, stops: set[int]) -> str:
    """Returns the rest of a line, with the lines that it is wrapped onto."""
    pieces = [lines[at][start:]]
    for below in range(at + 1, min(at + 20, len(lines))):
        line, above = lines[below], lines[below - 1]
        is_wrapped = len(above) in _WRAPPED and (above[-1] not in ".!。！" or not line.endswith(("?", "？")))
        is_open = not pieces[-1].strip() or above.endswith((",", "，"))
        if not line or below in stops or _ITEM.match(line) or not (is_wrapped or is_open):
            break
        pieces.append(line)
    return " ".join(pieces)


def _find_capitals(lines: list[str]) -> list[str]:
    """Returns text in capitals that follows a question or is a sentence, in a message that is not all so."""
    found: list[str] = []
    last = -2
    for at, line in enumerate(lines):
        if not (at and (capitals := _CAPITALS.search(line[-400:]))):
            continue
        words = _CAPITAL_WORD.findall(capitals[1])
        before = line[-400:][: capitals.start()].strip() or lines[at - 1] or lines[max(0, at - 2)]
        if words and last == at - 1 and capitals.start() == 0:
            found[-1] += f" {line}"
        elif words and not before.isupper() and (before.endswith("?") or len(words) >= 4):
            found.append(capitals[1])
        else:
            continue
        last = at
    # One answer that happens to be a code, among others in small letters, does not show a habit.
    return found if any(len(_CAPITAL_WORD.findall(piece)) > 1 for piece in found) else []


def _find_after_questions(lines: list[str]) -> list[str]:
    """Returns the text after a question: on its line, or below it and above the next question of a list."""
    found = []
    filled = [at for at, line in enumerate(lines) if line]
    questions = {at for at in filled if "?" in lines[at] or "？" in lines[at]}
    last_question = max(questions, default=0)
    answers_below = False
    for at, below in zip(filled, [*filled[1:], None], strict=False):
        if after := _AFTER_QUESTION.search(lines[at]):
            found.append(_read_on(lines, at, after.start(1), questions))
        elif lines[at].endswith(("?", "？")) and below and below not in questions:
            is_inside = at < last_question or answers_below
            if is_inside and not _ITEM.match(lines[below]):
                found.append(_read_on(lines, below, 0, questions))
                answers_below = True
    return found
