"""Finds the questions and answers in Markdown or plain text. Text under no question is an answer too."""

import re
from collections.abc import Collection, Iterator

from lore_pipelines.text.spreadsheets import to_column_name

Pair = tuple[str, str]

_LEAD = r"[\s>]*(?:#+\s*|[-*+]\s+|\d+[.)、]\s*)*[*_]*"
_TAIL = r"(?:\s*\d*[*_]*\s*[:：]|\d+[.)]|(?<=\b[QA])\.\s|\s*\d*(?=[*_]*\s*$))[*_]*\s*(.*)"
_ASKS = re.compile(
    rf"{_LEAD}(?:Q|Question|Interviewer|Frage|Pregunta|问题|问|提问|質問){_TAIL}", re.IGNORECASE
)
_ANSWERS = re.compile(
    rf"{_LEAD}(?:A|Answer|Interviewee|Antwort|Respuesta|Réponse|回答|答案|答){_TAIL}", re.IGNORECASE
)
_HEADING = re.compile(r" {0,3}#{1,6}\s+(.*)")
_BOLD_QUESTION = re.compile(rf"{_LEAD}(?:\*\*|__)([^*]+[?？])(?:\*\*|__)\s*(.*)")
_BARE_QUESTION = re.compile(rf"{_LEAD}([^\n]{{1,200}}[?？])[*_\s]*")
_UNREAD = re.compile(r"\A---\n(?:[\w-]+:.*\n(?:[ -].*\n)*)+---\n|<!--.*?-->")
_RULE = re.compile(r"[\s|:]*[-=*_]{3}[-=*_|:\s]*|\s*\|[-|:\s]+")
_CELL_BREAK = re.compile(r"(?<!\\)\|")


def parse_prose(text: str, questions: Collection[str], answers: Collection[str]) -> list[Pair]:
    """`questions` and `answers` are the names that a table's columns may have."""
    lines = [line for line in _UNREAD.sub("", text).split("\n") if not _RULE.fullmatch(line)]
    lines = list(_unfold_tables(lines, questions, answers))
    is_marked = any(map(_ASKS.match, lines))
    pairs: list[Pair] = []
    for question, body, is_title in _split_marked(lines) if is_marked else _split_headed(lines):
        said = "\n".join(re.sub(r"^\s*> ?", "", line) for line in body).strip()
        if not question:
            pairs += [("", paragraph) for paragraph in re.split(r"\n\s*\n", said) if paragraph]
        elif said or not is_title:
            pairs.append((question, said))
    return pairs


def _unfold_tables(lines: list[str], questions: Collection[str], answers: Collection[str]) -> Iterator[str]:
    places: list[int] = []
    for line in lines:
        cells = [cell.strip().replace("\\|", "|") for cell in _CELL_BREAK.split(line)]
        names = [to_column_name(cell.strip("*")) for cell in cells]
        found = [names.index(name) for wanted in (questions, answers) for name in wanted if name in names]
        if len(cells) == 1:
            places = []
        if places:
            question, answer = ("".join(cells[place : place + 1]) for place in places)
            yield from (f"Q: {question}", f"A: {answer.replace('<br>', ' ')}")
        elif len(found) == 2:
            places = found
        else:
            yield line


_Section = tuple[str, list[str], bool]
"""A question, the lines under it, and whether it may be a mere title."""


def _split_marked(lines: list[str]) -> Iterator[_Section]:
    """Where questions are marked with `Q:`, a heading only ends an answer."""
    question, body, is_asking = "", list[str](), False
    for line in lines:
        asks, answers = _ASKS.match(line), _ANSWERS.match(line)
        if asks or (_HEADING.match(line) and not answers):
            yield question, body, False
            question, body, is_asking = asks[1].strip("*_ ") if asks else "", [], bool(asks)
        elif answers:
            if is_asking:
                question, body = " ".join([question, *body]).strip(), []
            body.append(answers[1])
            is_asking = False
        else:
            body.append(line)
    yield question, body, False


def _split_headed(lines: list[str]) -> Iterator[_Section]:
    """Lines that merely end in a question mark are questions only if no heading or bold line is one."""
    has_questions = any(
        _BOLD_QUESTION.fullmatch(line) or (_HEADING.match(line) and line.rstrip("# *").endswith(("?", "？")))
        for line in lines
    )
    question, body, is_title, is_code = "", list[str](), True, False
    for line in lines:
        is_code ^= line.lstrip().startswith("```")
        heading, bold = _HEADING.match(line), _BOLD_QUESTION.fullmatch(line)
        asked = (
            heading
            or bold
            or (
                None
                if has_questions or re.search(r"[.。]\s*\w", line[4:])
                else _BARE_QUESTION.fullmatch(line)
            )
        )
        if asked and not is_code:
            yield question, body, is_title
            question, body = asked[1].strip("#*_ "), [bold[2]] if bold and not heading else []
            is_title = not question.endswith(("?", "？"))
        else:
            body.append(answer[1] if (answer := _ANSWERS.match(line)) and not any(body) else line)
    yield question, body, is_title
