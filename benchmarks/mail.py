"""Archives, threads and searches a folder of .eml files with Lore, notmuch and mu, side by side.

    python benchmarks/mail.py MAIL_FOLDER [--chinese FOLDER] [--rounds 3] [--show-pairs 20]

It needs Debian's notmuch and maildir-utils.
"""

import argparse
import json
import os
import random
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from itertools import combinations
from pathlib import Path

from lore_pipelines.catalog.sql import query_arrow
from lore_pipelines.home import Home
from lore_pipelines.search.queries import Filters, search_index

LORE = Path(sys.executable).with_name("lore")
Pairs = set[tuple[str, str]]


def run(*command: object, **environment: str) -> tuple[float, str]:
    started = time.perf_counter()
    done = subprocess.run(
        list(map(str, command)), env=os.environ | environment, capture_output=True, check=True
    )
    return time.perf_counter() - started, done.stdout.decode(errors="replace")


def report(label: str, seconds: list[float]) -> float:
    median = statistics.median(seconds)
    print(f"{label:32} {median:7.3f} s   ({min(seconds):.3f} to {max(seconds):.3f}, {len(seconds)} runs)")
    return median


def sync_lore(mail: Path, home: Path) -> float:
    run(LORE, "--home", home, "source", "add", "mail", mail)
    return run(LORE, "--home", home, "sync")[0]


def run_notmuch(folder: Path, *arguments: str) -> tuple[float, str]:
    return run("notmuch", *arguments, NOTMUCH_CONFIG=str(folder / "config"), XAPIAN_CJK_NGRAM="1")


def sync_notmuch(mail: Path, folder: Path) -> float:
    folder.mkdir()
    (folder / "config").write_text(f"[database]\npath={folder}\nmail_root={mail}\n", encoding="utf-8")
    return run_notmuch(folder, "new")[0]


def sync_mu(mail: Path, folder: Path) -> float:
    run("mu", "init", f"--muhome={folder}", f"--maildir={mail}")
    return run("mu", "index", f"--muhome={folder}", XAPIAN_CJK_NGRAM="1")[0]


def list_pairs(threads: list[tuple[str, str]]) -> Pairs:
    members = defaultdict(set)
    for message_id, thread in threads:
        members[thread].add(message_id)
    return {pair for ids in members.values() for pair in combinations(sorted(ids), 2)}


def compare_threads(home: Home, notmuch: Path, shown: int) -> None:
    mail = query_arrow(
        home, "SELECT message_id, thread_id, subject, sender, sent_at FROM communications"
    ).to_pylist()
    summary = json.loads(run_notmuch(notmuch, "search", "--format=json", "--exclude=false", "*")[1])
    quoted_id = re.compile(r'id:(?:"((?:[^"]|"")*)"|(\S+))')
    theirs = list_pairs(
        [
            (bare or quoted.replace('""', '"'), thread["thread"])
            for thread in summary
            for quoted, bare in quoted_id.findall(thread["query"][0])
        ]
    )
    ours = list_pairs([(row["message_id"], row["thread_id"]) for row in mail if row["message_id"]])
    both = len(ours & theirs)
    print(f"notmuch's pairs that Lore has    {both / len(theirs):7.2%}   of {len(theirs):,}")
    print(f"Lore's pairs that notmuch has    {both / len(ours):7.2%}   of {len(ours):,}")
    by_id = {row["message_id"]: row for row in mail}
    for pair in random.Random(0).sample(sorted(ours - theirs), min(shown, len(ours - theirs))):
        print(
            *(f"  {by_id[id]['sent_at']:%F} {by_id[id]['sender']} {by_id[id]['subject']}" for id in pair),
            "",
            sep="\n",
        )


def measure_chinese_recall(mail: Path, folder: Path) -> None:
    sync_lore(mail, folder)
    home = Home.open(folder)
    texts = query_arrow(home, "SELECT id, subject || ' ' || text AS text FROM communications").to_pylist()
    runs = [found for row in texts for found in re.findall("[\u4e00-\u9fff]+", row["text"])]
    words = {found[at : at + size] for found in runs for size in (1, 2, 3, 4) for at in range(len(found))}
    expected = found = 0
    for word in random.Random(0).sample(sorted(words), min(1000, len(words))):
        having = {row["id"] for row in texts if word in row["text"]}
        expected += len(having)
        found += len(having & {result.id for result in search_index(home, word, Filters(), len(texts))})
    print(f"Chinese words found              {found / expected:7.2%}   of {expected:,} word-message pairs")


def measure_later_runs(mail: Path, home: Path, notmuch: Path) -> None:
    lore = (LORE, "--home", home)
    report("lore sync, nothing new", [run(*lore, "sync")[0] for _ in range(5)])
    queries = ["timeout", "the", '"sample rate"', "uhd build error", "问题"] * 3
    report("lore search", [run(*lore, "search", query)[0] for query in queries])
    report("notmuch search", [run_notmuch(notmuch, "search", "--limit=20", query)[0] for query in queries])
    # With a common word as the Project's code, very many messages pass the filter.
    run(*lore, "project", "add", "X310", "--title", "X310", "--responsibility", "observed")
    run(*lore, "sync")
    report(
        "lore search --project", [run(*lore, "search", query, "--project", "X310")[0] for query in queries]
    )
    model = sorted((mail / "cur").iterdir())[0].read_bytes()
    (mail / "cur" / "one-more").write_bytes(re.sub(rb"(?im)^(Message-ID:\s*<)", rb"\1new.", model))
    seconds, answer = run(*lore, "-J", "sync")
    report("lore sync, one new message", [seconds])
    print({stage["stage"]: stage["partitions"] for stage in json.loads(answer)["data"]["stages"]})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mail", type=Path)
    parser.add_argument("--chinese", type=Path, help="mail in Chinese, on which recall is measured")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--show-pairs", type=int, default=0, help="print some pairs that only Lore has")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        mail = scratch / "Maildir"
        shutil.copytree(options.mail, mail / "cur")
        (mail / "new").mkdir()
        tools = {"lore": sync_lore, "notmuch": sync_notmuch, "mu": sync_mu}
        seconds = defaultdict(list)
        for number in range(options.rounds):
            for tool, sync in tools.items():
                seconds[tool].append(sync(mail, scratch / f"{tool}{number}"))
        medians = {tool: report(f"{tool}, first sync", times) for tool, times in seconds.items()}
        for peer in ("notmuch", "mu"):
            print(f"Lore takes {medians['lore'] / medians[peer]:.2f} of {peer}'s time")
        compare_threads(Home.open(scratch / "lore0"), scratch / "notmuch0", options.show_pairs)
        if options.chinese:
            measure_chinese_recall(options.chinese, scratch / "chinese")
        measure_later_runs(mail, scratch / "lore0", scratch / "notmuch0")


if __name__ == "__main__":
    main()
