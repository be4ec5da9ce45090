"""Finds the questions and answers in Markdown or plain text. Text under no question is an answer too."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import TYPE_CHECKING

from lore_pipelines.text.spreadsheets import to_column_name

if TYPE_CHECKING:
    from markdown_it.token import Token

Pair = tuple[str, str]

# People number and indent their questions in ways that Markdown does not allow, such as `1、`.
_LEAD = r"[\s>]*(?:#\s*|[-*+]\s+|\d+[.)、]\s*)*[*_]{0,20}"
_TAIL = r"(?:\s*+\d*+[*_]*+\s*+[:：]|\d+[.)]|(?<=\b[QA])\.\s|\s*+\d*+(?=[*_]*+\s*+$))[*_]*\s*(.*)"
_QUESTION_LABEL = re.compile(
    rf"{_LEAD}(?:Q|Question|Interviewer|Frage|Pregunta|问题|问|提问|質問){_TAIL}", re.IGNORECASE
)
_ANSWER_LABEL = re.compile(
    rf"{_LEAD}(?:A|Answer|Interviewee|Antwort|Respuesta|Réponse|回答|答案|答){_TAIL}", re.IGNORECASE
)
_BOLD_QUESTION = re.compile(rf"{_LEAD}(?:\*\*|__)([^*]+[?？])(?:\*\*|__)\s*+(.*)")
_BARE_QUESTION = re.compile(rf"{_LEAD}([^\n]{{1,200}}[?？])[*_\s]*")
_FRONT_MATTER = re.compile(r"\A---\n[\w-]+:.*\n(?:(?:[ -]|\w[\w-]*:).*\n)*---\n")
_TIME_AFTER_LABEL = re.compile(
    r"\w++(?:[:：]\s*+[\[(]|[:：]? ++(?=\d\d:\d\d:)|\s++(?=[\d:]++\s*+$))\d{1,3}:\d\d"
)
_DIVIDER = re.compile(r"[\s|:]*[-=*_]{3}[-=*_|:\s]*|\s*\|[-|:\s]+")


@dataclass
class _Line:
    """A line as it was written. Answers are kept verbatim, so they are not rebuilt from Markdown's tokens."""

    text: str
    heading: str | None = None
    is_code: bool = False


_Section = tuple[str, list[str], bool]
"""A question, the lines under it, and whether the question may be only a title."""


def parse_prose(text: str, questions: Collection[str], answers: Collection[str]) -> list[Pair]:
    """Returns the questions and answers. `questions` and `answers` are the names of a table's columns."""
    # Word and web pages leave a no-break space after `#`, where Markdown needs a plain one.
    text = re.sub(r"(?m)^(#+)[\xa0\u3000]", r"\1 ", text)
    lines = _read_lines(_drop_comments(_FRONT_MATTER.sub("", text)), questions, answers)
    is_labelled = any(_QUESTION_LABEL.match(line.text) for line in lines)
    pairs: list[Pair] = []
    for question, body, is_title in _split_at_labels(lines) if is_labelled else _split_at_headings(lines):
        answer = "\n".join(re.sub(r"^\s*> ?", "", line) for line in body).strip()
        if not question:
            pairs += [("", paragraph) for paragraph in re.split(r"\n\s*\n", answer) if paragraph]
        elif answer or not is_title:
            pairs.append((question, answer))
    return pairs


def count_labels(text: str) -> tuple[int, int]:
    """Returns how many lines are marked as a question, and how many as an answer."""
    # A label with a time after it heads a turn in a meeting's transcript.
    lines = [line for line in text.split("\n") if not _TIME_AFTER_LABEL.match(line)]
    questions = sum(
        bool(_QUESTION_LABEL.match(line) or _BOLD_QUESTION.fullmatch(line))
        or (line.startswith("#") and line.rstrip().endswith(("?", "？")))
        for line in lines
    )
    return questions, sum(bool(_ANSWER_LABEL.match(line)) for line in lines)


def _parse_markdown(text: str, *, html: bool) -> list["Token"]:
    from markdown_it import MarkdownIt

    # In plain text, a row of dashes is a divider and does not make a heading of the lines above it.
    # Links are not needed, and looking for them is slow.
    return MarkdownIt("js-default", {"html": html}).disable(["lheading", "link", "image"]).parse(text)


def _drop_comments(text: str) -> str:
    lines = text.split("\n")
    for token in reversed(_parse_markdown(text, html=True)):
        for html in token.children or [token]:
            if token.map and html.type.startswith("html") and html.content.lstrip().startswith("<!--"):
                start, end = token.map
                block = "\n".join(lines[start:end])
                comment = html.content[: html.content.find("-->") + 3].lstrip()
                if comment.endswith("-->"):
                    # The block keeps its number of lines, so that the tokens' positions stay right.
                    lines[start:end] = block.replace(comment, "\n" * comment.count("\n")).split("\n")
    return "\n".join(lines)


def _read_lines(text: str, questions: Collection[str], answers: Collection[str]) -> list[_Line]:
    """Marks headings and code, drops dividers, and turns a table of questions into `Q:` and `A:` lines."""
    lines = [_Line(line) for line in text.split("\n")]
    tokens = _parse_markdown(text, html=False)
    # Going backwards, replacing a table does not move the lines that are still to be visited.
    for index, token in reversed(list(enumerate(tokens))):
        start, end = token.map or (0, 0)
        if token.type == "heading_open" and not token.level:
            lines[start].heading = tokens[index + 1].content
        elif token.type == "fence":
            lines[start:end] = [_Line(line.text, is_code=True) for line in lines[start:end]]
        elif token.type == "table_open":
            lines[start:end] = _unfold_table(tokens[index:], questions, answers) or lines[start:end]
    return [line for line in lines if not _DIVIDER.fullmatch(line.text)]


def _unfold_table(tokens: Sequence["Token"], *column_names: Collection[str]) -> list[_Line]:
    """Returns no lines unless the table has one column of questions and one of answers."""
    rows: list[list[str]] = []
    for token in takewhile(lambda token: token.type != "table_close", tokens):
        if token.type == "tr_open":
            rows.append([])
        elif token.type == "inline":
            rows[-1].append(token.content)
    header = [to_column_name(cell.strip("*")) for cell in rows[0]]
    columns = [header.index(name) for names in column_names for name in names if name in header]
    if len(columns) != 2:
        return []
    question, answer = columns
    pairs = ((f"Q: {row[question]}", f"A: {row[answer].replace('<br>', ' ')}") for row in rows[1:])
    return [_Line(text) for pair in pairs for text in pair] or [_Line("")]


def _split_at_labels(lines: Sequence[_Line]) -> Iterator[_Section]:
    """Splits text whose questions are labelled with `Q:`. A heading there only ends an answer."""
    question, body, is_asking = "", list[str](), False
    for line in lines:
        asks, answers = _QUESTION_LABEL.match(line.text), _ANSWER_LABEL.match(line.text)
        if asks or (line.heading is not None and not answers):
            yield question, body, False
            question, body, is_asking = asks[1].strip("*_ ") if asks else "", [], bool(asks)
        elif answers:
            if is_asking:
                question, body = " ".join([question, *body]).strip(), []
            body.append(answers[1])
            is_asking = False
        else:
            body.append(line.text)
    yield question, body, False


def _split_at_headings(lines: Sequence[_Line]) -> Iterator[_Section]:
    """Splits text at headings and bold questions. If none is a question, also at lines that end in `?`."""
    has_questions = any(
        _BOLD_QUESTION.fullmatch(line.text) or (line.heading or "").rstrip("*").endswith(("?", "？"))
        for line in lines
    )
    question, body, is_title, has_begun = "", list[str](), True, False
    for line in lines:
        bold = None if line.heading is not None else _BOLD_QUESTION.fullmatch(line.text)
        may_be_bare = not has_questions and not re.search(r"[.。]\s*\w", line.text[4:])
        found = bold or (_BARE_QUESTION.fullmatch(line.text) if may_be_bare else None)
        asked = line.heading if line.heading is not None else found[1] if found else None
        if asked is not None and not line.is_code:
            yield question, body, is_title
            question, body = asked.strip("*_ "), [bold[2]] if bold else []
            is_title, has_begun = not question.endswith(("?", "？")), any(body)
        else:
            label = None if has_begun else _ANSWER_LABEL.match(line.text)
            body.append(label[1] if label else line.text)
            has_begun = has_begun or bool(body[-1])
    yield question, body, is_title
