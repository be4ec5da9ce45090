"""Times Lore's readers on long runs of one piece of text, which is what makes a pattern slow.

    python -m benchmarks.long_runs [--size CHARACTERS] [READER...]

For each reader it prints the slowest run, and every run that takes over 7 times as long as one a quarter of
its size. tests/patterns checks Lore's own patterns without a clock; this also covers loops and libraries.
"""

import signal
import time
from contextlib import suppress
from datetime import date
from pathlib import Path

import click

from lore_pipelines.coverage.model.passages import split_passages
from lore_pipelines.coverage.transcripts import parse_transcript
from lore_pipelines.decisions.parsers import messages
from lore_pipelines.decisions.parsers.revert_claims import parse_reverts
from lore_pipelines.errors import InputError
from lore_pipelines.mail.parsers import parse_message
from lore_pipelines.mail.parsers.quotes import split_quotes
from lore_pipelines.matters.model.requests import RequestReader
from lore_pipelines.matters.model.schema import MailToRead
from lore_pipelines.tracker.choices import states_choice
from lore_pipelines.tracker.closings import quote_reason
from lore_pipelines.tracker.prose import to_prose
from lore_pipelines.triage.duplicates.signatures import find_signatures
from tests.fuzzing.targets import check_adr, check_note

PIECES = ["#", " ", ">", "-", "*", "[", "1", "中", "\n", "_", "> ", "- ", "a: "]
PATIENCE_SECONDS = 10


def read_mail(text):
    message = parse_message(
        f"From: a@example.com\nSubject: {text[:900].strip()}\n\nHello\n{text}x\n".encode()
    )
    RequestReader.load().read(
        MailToRead(message.subject, "", date(2026, 3, 4), split_quotes(message.text)[0])
    )


def read_issue(text):
    return states_choice(to_prose(f"{text}x")), quote_reason(f"Closing.\n{text}x"), find_signatures(text)


def read_commit(text):
    return messages.parse_message(f"{text}x", f"{text}x"), list(parse_reverts(f"Revert {text}x"))


def read_adr(text):
    adr = f"# Use A\n## Status\nAccepted {text}x\n## Decision\n{text}x"
    check_adr(adr + " " * (-len(adr) % 4))


def read_interview(text):
    with suppress(InputError):
        for each in parse_transcript(text.encode(), Path("a.md"), "")[:1000]:
            split_passages(each.answer)


READERS = {
    "mail": read_mail,
    "note": lambda text: check_note(f"[[A]]\n{text}x"),
    "issue": read_issue,
    "commit": read_commit,
    "adr": read_adr,
    "interview": lambda text: read_interview(f"## Who?\n{text}x"),
    "transcript": lambda text: read_interview(f"WEBVTT\n\n0:01.0 --> 0:02.0\nAda: {text}x"),
}


def give_up(*_):
    raise TimeoutError


def measure(read, text):
    start = time.process_time()
    signal.setitimer(signal.ITIMER_PROF, PATIENCE_SECONDS)
    with suppress(TimeoutError):
        read(text)
    signal.setitimer(signal.ITIMER_PROF, 0)
    return time.process_time() - start


@click.command()
@click.option("--size", default=200_000)
@click.argument("names", nargs=-1, type=click.Choice(list(READERS)))
def main(size, names):
    signal.signal(signal.SIGPROF, give_up)
    for name in names or READERS:
        READERS[name]("Please quote by Friday.")
        seconds = {}
        for piece in PIECES:
            seconds[piece] = long = measure(READERS[name], piece * (size // len(piece)))
            short = measure(READERS[name], piece * (size // len(piece) // 4)) if long > 0.3 else long
            if long > 7 * short or long >= PATIENCE_SECONDS:
                print(f"{name}: {piece!r} grows from {short:.2f} to {long:.2f} CPU s", flush=True)
        worst = max(seconds, key=seconds.get)
        print(f"{name}: at most {seconds[worst]:.2f} CPU s, on {worst!r}", flush=True)


if __name__ == "__main__":
    main()
