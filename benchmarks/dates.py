"""Scores Lore's reading of dates, and that of the other parsers that are installed.

python benchmarks/dates.py FOLDER [--half even] [--mistakes] [--mail FOLDER_OF_EML]...

FOLDER has `dates-en.json` and `dates-zh.json`, the DateTimeModel specs of microsoft/Recognizers-Text. The
even-numbered cases, counted from 0, are for development, and the odd ones give the reported figures.

An expression counts if the specs give it the type `date` or `datetime`. It is wrong if any answer that
overlaps it is another day, right if there are answers and none is wrong, and otherwise none. For "Friday" or
"7 March" the specs list a past and a coming day, and either is right. A parser that gives both is scored on
the coming one. A day that does not exist, such as 30 February, is right if it gets no answer.

To compare, put the other parsers on PYTHONPATH:

uv pip install --target PARSERS --prerelease allow \\
    dateparser parsedatetime recognizers-text-date-time 'emoji<2'
"""

import argparse
import json
import re
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, datetime
from importlib.util import find_spec
from pathlib import Path

from lore_pipelines.mail.parsers import parse_message
from lore_pipelines.matters.model.cues import fold
from lore_pipelines.matters.model.dates import find_dates
from lore_pipelines.text.sentences import split_sentences

Answer = tuple[int, int, date]
Parser = Callable[[str, datetime, str], Iterator[Answer]]
_DAY_TYPES = ("datetimeV2.date", "datetimeV2.datetime")
_MAILS_TIMED = 100


@dataclass(frozen=True)
class Expression:
    start: int
    end: int
    days: frozenset[date]


@dataclass(frozen=True)
class Case:
    text: str
    now: datetime
    expressions: list[Expression]


def read_days(resolution: dict[str, list[dict[str, str]]] | None) -> list[date]:
    days = []
    for value in (resolution or {}).get("values", []):
        with suppress(ValueError):
            days.append(date.fromisoformat(value.get("value", "")[:10]))
    return days


def read_cases(path: Path, half: str) -> Iterator[Case]:
    for case in json.loads(path.read_text(encoding="utf-8-sig"))[half == "odd" :: 2]:
        expressions = [
            Expression(each["Start"], each["End"] + 1, frozenset(read_days(each.get("Resolution"))))
            for each in case["Results"]
            if each.get("TypeName") in _DAY_TYPES
        ]
        if expressions and "Context" in case:
            now = datetime.fromisoformat(case["Context"]["ReferenceDateTime"][:19])
            yield Case(case["Input"], now, expressions)


def parse_with_lore(text: str, now: datetime, language: str) -> Iterator[Answer]:
    return ((each.start, each.end, each.day) for each in find_dates(fold(text), now.date()))


def parse_with_dateparser(text: str, now: datetime, language: str) -> Iterator[Answer]:
    from dateparser.search import search_dates

    end = 0
    for words, found in search_dates(text, [language], {"RELATIVE_BASE": now}) or ():
        if (start := text.find(words, end)) >= 0:
            end = start + len(words)
            yield start, end, found.date()


def parse_with_parsedatetime(text: str, now: datetime, language: str) -> Iterator[Answer]:
    from parsedatetime import Calendar

    for found, _, start, end, _ in Calendar().nlp(text, now.timetuple()) or ():
        yield start, end, found.date()


def parse_with_recognizers(text: str, now: datetime, language: str) -> Iterator[Answer]:
    from recognizers_date_time import recognize_datetime

    for found in recognize_datetime(text, {"en": "en-us", "zh": "zh-cn"}[language], reference=now):
        if found.type_name in _DAY_TYPES and (days := read_days(found.resolution)):
            yield found.start, found.end + 1, max(days)


def list_parsers() -> dict[str, Parser]:
    others = {
        "dateparser": parse_with_dateparser,
        "parsedatetime": parse_with_parsedatetime,
        "recognizers_date_time": parse_with_recognizers,
    }
    return {"lore": parse_with_lore} | {name: parse for name, parse in others.items() if find_spec(name)}


def judge(expression: Expression, answers: list[Answer]) -> str:
    days = {day for start, end, day in answers if start < expression.end and expression.start < end}
    return "wrong" if days - expression.days else "right" if days or not expression.days else "none"


def score(parse: Parser, cases: list[Case], language: str, *, show_mistakes: bool) -> Counter[str]:
    counts: Counter[str] = Counter()
    for case in cases:
        try:
            answers = list(parse(case.text, case.now, language))
        except Exception:
            answers = []
            counts["raised"] += 1
        for expression in case.expressions:
            counts[verdict := judge(expression, answers)] += 1
            if show_mistakes and verdict != "right":
                given = [f"{case.text[start:end]}: {day}" for start, end, day in answers]
                print(f"  {verdict}: {case.text} ({case.now:%a %F})", *sorted(expression.days), given)
    return counts


def report_speed(folders: list[Path], parsers: dict[str, Parser]) -> None:
    """Times each parser on the sentences of the new text of mails that are spread over the folders."""
    paths = sorted(path for folder in folders for path in folder.rglob("*.eml"))
    messages = [parse_message(path.read_bytes()) for path in paths[:: len(paths) // _MAILS_TIMED + 1]]
    sentences = [
        (
            sentence,
            message.date.replace(tzinfo=None),
            "zh" if re.search("[\u3400-\u9fff]", sentence) else "en",
        )
        for message in messages
        if message.date
        for sentence in split_sentences(message.new_text)[:60]
    ]
    print(f"\n{len(messages)} mails, {len(sentences)} sentences")
    for name, parse in parsers.items():
        # The first round compiles the parser's patterns.
        for _ in range(2):
            start = time.process_time()
            for sentence in sentences:
                with suppress(Exception):
                    list(parse(*sentence))
        print(f"{name:22} {len(messages) / (time.process_time() - start):7.0f} mails a CPU second")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--half", choices=["even", "odd"], default="odd")
    parser.add_argument("--mistakes", action="store_true", help="list the expressions that Lore misses")
    parser.add_argument("--mail", type=Path, action="append", help="also time the parsers on this mail")
    options, parsers = parser.parse_args(), list_parsers()
    columns = ("right", "wrong", "none", "raised")
    print(" " * 25, *(f"{column:>6}" for column in columns))
    for language in ("en", "zh"):
        cases = list(read_cases(options.folder / f"dates-{language}.json", options.half))
        for name, parse in parsers.items():
            counts = score(parse, cases, language, show_mistakes=options.mistakes and name == "lore")
            print(f"{language} {name:22}", *(f"{counts[column]:6}" for column in columns))
    if options.mail:
        report_speed(options.mail, parsers)


if __name__ == "__main__":
    main()
