"""Times `lore ask` in a large mailbox, through a server and as a whole process, beside BM25 over any word.

    python benchmarks/ask_speed.py MAIL_FOLDER [--messages 100000] [--keep FOLDER]

The index is filled with copies of the given mail, in which each sentence gets the copy's number so that no
passage is shared. Their vectors are random, as encoding them would take hours and their values do not change
the time. The questions are really encoded.
"""

import argparse
import json
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path

import httpx2
import numpy as np
from tenacity import Retrying, stop_after_delay, wait_fixed

from lore_pipelines.ask.encoding import encode_month
from lore_pipelines.catalog.sources import add_source
from lore_pipelines.home import Home
from lore_pipelines.llm.encoder.embeddings import DIMENSIONS, Encoder, find_passage_encoders
from lore_pipelines.mail.records import COMMUNICATIONS
from lore_pipelines.pipeline.sync import sync
from lore_pipelines.search.indexer import update_index
from lore_pipelines.search.months import read_months
from lore_pipelines.search.queries import Filters, search_index
from lore_pipelines.search.section import Entry, IndexSection
from lore_pipelines.sources import Source

LORE = Path(sys.executable).with_name("lore")
QUESTIONS = Path(__file__).with_name("questions") / "mailbox.jsonl"


class RandomEncoder(Encoder):
    def encode_uncached(self, texts):
        return list(np.random.default_rng().standard_normal((len(texts), DIMENSIONS), np.float32))


def copy_mail(original: Home) -> Iterator[Entry]:
    entries = [
        Entry(
            "mail", mail.id, mail.subject, mail.new_text, mail.sender, mail.sent_at, quoted=mail.quoted_text
        )
        for mail in original.lake.read_all(COMMUNICATIONS)
    ]
    for copy in count():
        for entry in entries:
            text, quoted = (re.sub(r"\.(?=\s)", f" {copy}.", each) for each in (entry.text, entry.quoted))
            date = entry.date and entry.date.replace(year=entry.date.year + copy % 20, day=1)
            yield replace(entry, id=f"{copy}-{entry.id}", text=text, quoted=quoted, date=date)


def fill(home: Home, folder: Path, messages: int) -> None:
    original = Home.open(home.root.with_name("original"))
    add_source(original, Source("mail", str(folder)))
    sync(original)
    copies = IndexSection(
        "copies", (), lambda _: {"all": "1"}, lambda *_: islice(copy_mail(original), messages)
    )
    update_index(home, [copies])
    encoders = [RandomEncoder(**vars(each)) for each in find_passage_encoders(home)]
    with home.index.connect() as connection:
        months = read_months(connection)
    print(f"{sum(len(encode_month(home, encoders, month)[0]) for month in months):,} vectors")


def report(name: str, questions: Sequence[str], ask: Callable[[str], object]) -> None:
    times = []
    for question in questions:
        started = time.perf_counter()
        ask(question)
        times.append(1000 * (time.perf_counter() - started))
    print(f"{name}: median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")


def time_server(home: Home, questions: Sequence[str]) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    server = subprocess.Popen(
        [LORE, "--home", home.root, "serve", "--port", str(port)], stdout=subprocess.DEVNULL
    )
    try:
        with httpx2.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client:
            Retrying(stop=stop_after_delay(60), wait=wait_fixed(0.5))(client.get, "/openapi.json")
            for name, filters in [("server", {}), ("server, by sender", {"author": "enron.com"})]:
                report(
                    name,
                    questions,
                    lambda q, f=filters: client.get("/api/ask", params={"q": q, **f}).raise_for_status(),
                )
    finally:
        server.terminate()
        server.wait()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mail", type=Path)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="Make the homes here, and use them again if they exist.")
    options = parser.parse_args()
    questions = [json.loads(line)["question"] for line in QUESTIONS.read_text(encoding="utf-8").splitlines()]
    with tempfile.TemporaryDirectory() as temporary:
        home = Home.open((options.keep or Path(temporary)) / "copies")
        if not home.index.path.exists():
            fill(home, options.mail, options.messages)
        command = [LORE, "--home", home.root, "ask"]
        subprocess.run([*command, "Build the encoders' graphs"], check=True, stdout=subprocess.DEVNULL)
        report("BM25 over any word", questions, lambda q: search_index(home, q, Filters(), 5, any_word=True))
        time_server(home, questions)
        report(
            "process",
            questions,
            lambda q: subprocess.run([*command, q], check=True, stdout=subprocess.DEVNULL),
        )


if __name__ == "__main__":
    main()
