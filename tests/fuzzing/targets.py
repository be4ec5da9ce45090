"""The fuzzing targets: for each of Lore's own parsers, seed inputs and a check that must always hold."""

import io
import json
import re
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache
from pathlib import PurePosixPath
from random import Random

import compressed_rtf

from lore_pipelines.catalog.sample import SAMPLE
from lore_pipelines.decisions.git.history import Commit, parse_timestamp
from lore_pipelines.decisions.git.lineage import Lineage
from lore_pipelines.decisions.parsers.adr_index import AdrIndex
from lore_pipelines.decisions.parsers.adrs import make_adr_findings
from lore_pipelines.decisions.parsers.documents import parse_adrs
from lore_pipelines.decisions.parsers.paths import PathResolver
from lore_pipelines.decisions.records import FINDINGS
from lore_pipelines.errors import InputError
from lore_pipelines.mail.message import Original, UnreadableMessageError
from lore_pipelines.mail.parsers import parse_header_summary, parse_message
from lore_pipelines.mail.parsers.quotes import split_quotes
from lore_pipelines.mail.sources.mbox import split_mbox, starts_like_mbox
from lore_pipelines.matters.model.requests import RequestReader
from lore_pipelines.matters.model.schema import MailToRead
from lore_pipelines.months import to_month
from lore_pipelines.search.terms import split_query, to_match, to_pattern, to_terms
from lore_pipelines.text.dates import parse_possible_dates
from lore_pipelines.text.decoder import decode_text
from lore_pipelines.text.spreadsheets import parse_table
from lore_pipelines.tracker import records
from lore_pipelines.tracker.discussions import hash_notes
from lore_pipelines.tracker.payloads.formats import read_payload
from lore_pipelines.tracker.payloads.times import find_orders, parse_time
from lore_pipelines.tracker.prose import to_prose
from lore_pipelines.tracker.revision import revise_tables
from lore_pipelines.vault.links import find_linked_names
from lore_pipelines.vault.notes import find_note_date, split_front_matter
from tests.fuzzing.mutations import collect_words, mutate
from tests.mail.compose import compose, to_mbox
from tests.mail.parsers.builders import write_rtf, write_tnef
from tests.mail.parsers.test_outlook import CHINESE_RTF, MSG, WINMAIL
from tests.mail.parsers.test_quotes import PLAIN
from tests.tracker import payloads
from tests.tracker.test_formats import JIRA


def check_message(raw):
    summary = parse_header_summary(raw)
    to_month(summary.date or summary.received)
    with suppress(UnreadableMessageError):
        message = parse_message(raw)
        assert message.date == summary.date
        people = [each.name + each.address for each in (message.sender, *message.to, *message.cc)]
        names = [part.filename + part.content_type for part in message.parts]
        texts = [message.subject, message.text, message.html or "", message.message_id or "", *people, *names]
        "".join(texts).encode()


def check_mbox(raw):
    """Checks that no line is lost, apart from separators and blank lines."""
    if starts_like_mbox(raw[:4096]):
        found = list(split_mbox(io.BytesIO(raw[4096:]), raw[:4096], "", ""))
        if not raw.endswith(b"\n") and found and not isinstance(found[-1], Original):
            assert "cut short" in found.pop().reason
        found = [each for each in found if "is kept as part of its text" not in getattr(each, "reason", "")]
        assert all(isinstance(each, Original) for each in found)
        if b"\n" in raw[:4096]:
            kept = {line.strip() for each in found for line in each.content.split(b"\n")}
            assert all(
                b"From " in line or line.strip() in {*kept, b"", b"\xef\xbb\xbf"} for line in raw.split(b"\n")
            )


def check_quotes(text):
    assert sorted(" ".join(split_quotes(text)).split()) == sorted(text.split())


def check_note(text):
    properties, _ = split_front_matter(text)
    to_month(find_note_date(PurePosixPath(f"log/a{text.partition(chr(10))[0][:200]}.md"), properties))
    assert all(name.strip() and "\n" not in name for name in find_linked_names(text))


def check_adr(text):
    path = ["adr/0002-b.md", "adr/0002-b.rst", "adr/0002-b.adoc", "DECISIONS.md"][len(text) % 4]
    found = parse_adrs("adr/0001-a.md", "# A\n## Decision\nYes.") + parse_adrs(path, text)
    lineage = Lineage(
        [Commit("a" * 40, (), "Ada", parse_timestamp("0"), "Start", ())],
        ["adr/0001-a.md", path],
        {"a" * 40: 0},
    )
    findings = list(make_adr_findings(AdrIndex(found, PathResolver(lineage)), {"adr/README.md": text}))
    assert len({finding.key for finding in findings if finding.title}) == len(found)
    FINDINGS.to_arrow(findings)


def check_export(raw):
    """Checks that any export that is accepted can be stored and read back."""
    with suppress(InputError):
        rows = revise_tables("acme/pump", {"export": "hash"}, lambda name: read_payload(raw, name)).rows
        stored = {table: table.to_records(table.to_arrow(each)) for table, each in rows.items()}
        for discussion in stored.get(records.TRACKER_THREADS, ()):
            assert hash_notes(discussion.notes)
            assert all(len(to_prose(note.body)) <= 2 * len(note.body) for note in discussion.notes)


def check_table(raw):
    with suppress(InputError):
        sheet = parse_table(raw, "projects.csv", lambda names: "code" in names, "a code")
        numbers = [row.number for row in sheet.rows]
        assert numbers == sorted(set(numbers))


def check_dates(text):
    parse_possible_dates(text)
    with suppress(ValueError):
        to_month(parse_time(text, find_orders([text])))
    for today in (date(2026, 1, 31), date(2028, 2, 29), None):
        RequestReader.load().read(MailToRead("", "", today, text))


@cache
def open_index():
    index = sqlite3.connect(":memory:")
    index.execute(
        "CREATE VIRTUAL TABLE terms USING fts5 (text, tokenize = 'porter unicode61 remove_diacritics 2')"
    )
    index.execute("INSERT INTO terms VALUES (?)", [to_terms("请发报价单 for PRJ-26-0001")])
    return index


def check_query(text):
    """Checks that nothing a user types is taken as SQLite or regular-expression syntax."""
    for phrase in split_query(text[:2000]):
        open_index().execute("SELECT * FROM terms(?)", [to_match(phrase)]).fetchall()
        re.compile(to_pattern(phrase))


def as_text(check):
    return lambda raw: check(decode_text(raw))


def read_sample(pattern):
    return [path.read_bytes() for path in sorted(SAMPLE.glob(pattern)) if path.stat().st_size < 9000]


def encode(*texts):
    return [text.encode() for text in texts]


HEADERS = b"""From: =?gb2312?B?zfWyqA==?= <bo@example.com>, "Ann (a)" <@relay:ann@example.com>
To: Team: a@example.com, (comment (nested)) b@[10.0.0.1];
Subject: =?utf-8?q?=E6=8A=A5?= =?utf-8?b?5Lu3?= Q-17
Date: Mon, 2 Mar 26 09:00:60 +0800 (CST)
Received: by example.com; 2026-03-02 09:00:00 GMT
References: <a@b> c@d <e
 @f>
Thread-Index: AQHXaaaaaaaaaaaaaaaaaaaaaaaaaaaa
Content-Type: text/plain; charset="gbk"; format=flowed; delsp=yes;
 name*0*=utf-8''%E5%9B%BE; name*1=".txt"
Content-Transfer-Encoding: quoted-printable

=B1=A8 =
begin 644 a.txt
#86)C
`
end
"""
HTML_RTF = (
    rb"{\rtf1\ansi\ansicpg1252\fromhtml1\uc2{\*\htmltag64 <p>}\htmlrtf x\htmlrtf0 \u-10179??\bin2 ab\'e9\tab}"
)
ADR = """---
status: accepted
date: 2024-03-01
---
# 2. Use Redis

* Status: superseded by [ADR-1](0001-a.md)
* Deciders: Ada, Bo

## Context
Files are slow (#12).

## Considered Options
1. Redis
2. Files

| Option | Pros | Cons |
|---|---|---|
| Redis | fast | one more server |

Decision
--------
Chosen option: "Redis", because it is fast. See `src/cache.py`.

== Consequences
* Good, because 1 ms
* Bad, because 已被 ADR-3 取代
"""
NOTES = [payloads.comment(1, "Fixed by #2, see acme/other#3"), payloads.inline(2, "> q\n```a```", 1)]
EVENTS = [{"event": "closed", "actor": {"login": "bo"}, "created_at": payloads.APRIL, "commit_id": "f00d"}]
REVIEWS = [{"state": "APPROVED", "body": "Yes", "submittedAt": payloads.APRIL, "comments": [{"body": "Nit"}]}]
EXPORTS = [
    [payloads.issue(1, comment_data=NOTES, events=EVENTS, state="closed", closed_at=payloads.APRIL)],
    [payloads.pull(2, "Closes #1", reviews=REVIEWS, merged_at=payloads.APRIL, commits=[{"sha": "f00d"}])],
    [
        payloads.gitlab_item(
            1,
            discussions=[payloads.gitlab_thread("t", payloads.gitlab_note(1, "closed via !2", system=True))],
        )
    ],
    [payloads.gitlab_item(2, "merge_requests", notes=[payloads.gitlab_note(3, "See #1")], sha="f00d")],
]
DATES = encode(
    "Please reply by Friday 20 March 2026, or within 10 working days.",
    "请于下周三前回复，最迟2026年3月20日，月底前，3个工作日内，十二月三十一号",
    "by CW 12, end of Q2, 03/04/26, in 2 weeks, the 31st of next month",
    "02/Mar/26 9:05 PM",
    "2026-03-02 09:00:00 +0800",
    "2.3.2026",
)


@dataclass(frozen=True)
class Target:
    check: Callable[[bytes], None]
    seeds: list[bytes]
    modules: tuple[str, ...]

    def make_inputs(self, seed, more_seeds=(), longest_run=40):
        random, words = Random(seed), collect_words(*self.modules)
        while True:
            yield mutate(random, [*self.seeds, *more_seeds], words, longest_run)


MBOX = to_mbox(compose("a", text="From here\n>From there"), compose("b", Content_Length="7"), compose("c"))
OUTLOOK = ("mail.parsers.outlook",)
TARGETS = {
    "mbox": Target(check_mbox, [MBOX, MBOX.replace(b"\n", b"\r\n"), MBOX * 9], ("mail.sources.mbox",)),
    "mime": Target(check_message, read_sample("mail/Inbox/*"), ("mail.parsers",)),
    "headers": Target(check_message, [HEADERS], ("mail.parsers",)),
    "rtf": Target(lambda rtf: check_message(write_tnef(write_rtf(rtf))), [CHINESE_RTF, HTML_RTF], OUTLOOK),
    "packed rtf": Target(
        lambda packed: check_message(write_tnef(packed)), [compressed_rtf.compress(HTML_RTF)], OUTLOOK
    ),
    "tnef": Target(check_message, [WINMAIL], OUTLOOK),
    "msg": Target(check_message, [MSG], OUTLOOK),
    "quotes": Target(
        as_text(check_quotes),
        encode(*PLAIN.values()),
        ("mail.parsers.quotes", "mail.parsers.markers", "mail.parsers.signatures"),
    ),
    "notes": Target(as_text(check_note), [b"2026-W10\n", *read_sample("vault/*/*.md")], ("vault",)),
    "adrs": Target(as_text(check_adr), encode(ADR), ("decisions.parsers",)),
    "json exports": Target(
        check_export,
        encode(*map(json.dumps, EXPORTS)),
        ("tracker.payloads", "tracker.prose", "tracker.links"),
    ),
    "csv exports": Target(check_export, encode(JIRA), ("tracker.payloads", "text.spreadsheets")),
    "tables": Target(check_table, read_sample("projects.csv"), ("text.spreadsheets",)),
    "dates": Target(
        as_text(check_dates),
        DATES,
        ("matters.model.dates", "matters.model.deadlines", "text.dates", "tracker.payloads.spreadsheet"),
    ),
    "queries": Target(
        as_text(check_query), encode('"报价 单" PRJ-26 NEAR(a b) -x* ^y：z'), ("search.terms",)
    ),
}
