"""Compares a large import with a small one by time per item and peak memory, and then times queries.

    python benchmarks/scale.py [--mail FOLDER] [--tracker FOLDER] [--enrich] [--keep FOLDER]

The large inputs are copies of the small ones under new IDs. Each message is a file, and the copied issues
all belong to one tracker.
`--tracker` is a github-metadata-backup folder. Memory is read from /proc, so this needs Linux.
"""

import argparse
import json
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

from lore_pipelines.mail.message import Original
from lore_pipelines.mail.sources.folders import read_mail_file
from lore_pipelines.mail.sources.listing import list_mail_files

LORE = Path(sys.executable).with_name("lore")
QUERIES = ["error", "the", '"does not work"', "build failed windows", "问题"]
_ID_FIELD = re.compile(rb"(?im)^(?:Message-ID|In-Reply-To|References):.*(?:\n[ \t].*)*")
_SUBJECT = re.compile(rb"(?im)^Subject:[^\r\n]*(?:\r?\n[ \t][^\r\n]*)*")
_ITEM_NUMBER = re.compile(r'((?:/issues/|/pulls?/|"number": ?|[ (]#))(\d{1,5})\b')
_NOTE_ID = re.compile(r'("(?:id|in_reply_to_id|pull_request_review_id)": ?)(\d+)')


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """The peak memory of the command and its workers together."""


def measure_memory(pid: int) -> int:
    total = 0
    with suppress(OSError):
        total = int(Path(f"/proc/{pid}/statm").read_bytes().split()[1]) * resource.getpagesize()
        for listing in Path(f"/proc/{pid}/task").glob("*/children"):
            total += sum(measure_memory(int(child)) for child in listing.read_bytes().split())
    return total


def run(home: Path, *arguments: object) -> Cost:
    before, started, peak = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter(), 0
    with (home.parent / f"{home.name}.log").open("ab") as log:
        process = subprocess.Popen([LORE, "--home", home, *map(str, arguments)], stdout=log)
    while process.poll() is None:
        # Memory is not sampled in the first second, because sampling would slow a short query.
        is_long = time.perf_counter() - started > 1
        peak = max(peak, measure_memory(process.pid)) if is_long else 0
        time.sleep(0.2 if is_long else 0.002)
    if process.returncode:
        sys.exit(f"lore {arguments} ended with {process.returncode}")
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return Cost(time.perf_counter() - started, cpu, peak / 2**20)


def report(label: str, *costs: Cost) -> None:
    seconds = statistics.median(cost.seconds for cost in costs)
    cpu = statistics.median(cost.cpu_seconds for cost in costs)
    peak = max(cost.megabytes for cost in costs)
    print(f"{label:44} {seconds:8.2f} s {cpu:8.2f} CPU s", f"{peak:6.0f} MB" if peak else "", flush=True)


def copy_message(raw: bytes, copy: int) -> bytes:
    """Returns a copy with new IDs and subject, so it forms its own thread and needs its own model answer."""
    end = found.end() if (found := re.search(rb"\n\r?\n", raw)) else len(raw)
    head = _ID_FIELD.sub(lambda field: field[0].replace(b"<", b"<%d." % copy), raw[:end])
    return _SUBJECT.sub(lambda field: field[0] + b" (%d)" % copy, head, 1) + raw[end:]


def write_mail(folder: Path, messages: list[bytes], total: int) -> None:
    copies = ((copy, *each) for copy in count() for each in enumerate(messages))
    for copy, number, raw in islice(copies, total):
        (folder / str(copy)).mkdir(parents=True, exist_ok=True)
        (folder / str(copy) / f"{number}.eml").write_bytes(copy_message(raw, copy))


def copy_item(text: str, copy: int) -> str:
    text = _ITEM_NUMBER.sub(lambda found: f"{found[1]}{int(found[2]) + copy * 100_000}", text)
    text = _NOTE_ID.sub(lambda found: f"{found[1]}{int(found[2]) + copy * 10**12}", text)
    return re.sub(r'"(title|body)": ?"(?!")', rf'"\1": "({copy}) ', text) if copy else text


def write_tracker(folder: Path, items: list[Path], total: int) -> None:
    for copy, path in islice(((copy, path) for copy in count() for path in items), total):
        (folder / path.parent.name).mkdir(parents=True, exist_ok=True)
        target = folder / path.parent.name / f"{int(path.stem) + copy * 100_000}.json"
        target.write_text(copy_item(path.read_text(encoding="utf-8"), copy), encoding="utf-8")


def compare_imports(
    scratch: Path, kind: str, sizes: tuple[int, int], write: Callable[[Path, int], None], enrich: bool
) -> tuple[Path, Path]:
    """Imports the small and the large input, prints their costs, and returns the large home and input."""
    steps = [("sync",), ("enrich", "all")] if enrich else [("sync",)]
    costs = {}
    for size in sizes:
        source, home = scratch / f"{kind}-{size}", scratch / f"home-{kind}-{size}"
        if not source.exists():
            write(source, size)
        shutil.rmtree(home, ignore_errors=True)
        run(home, "source", "add", kind, source)
        for step in steps:
            costs[step, size] = run(home, *step)
            report(f"{kind}, {size:,}: {' '.join(step)}", costs[step, size])
    for step in steps:
        small, large = (costs[step, size] for size in sizes)
        wall, cpu = large.seconds / small.seconds, large.cpu_seconds / small.cpu_seconds
        share = sizes[0] / sizes[1]
        print(f"{step[0]}, for each item, large against small: {wall * share:.2f}, in CPU {cpu * share:.2f}")
    report("sync, nothing new", *(run(home, "sync") for _ in range(3)))
    for query in QUERIES:
        report(f"search {query}", *(run(home, "search", query) for _ in range(9)))
    return home, source


def measure_mail(scratch: Path, folder: Path, total: int, enrich: bool) -> None:
    found = (each for file in list_mail_files(folder) for each in read_mail_file(file))
    messages = [each.content for each in found if isinstance(each, Original)]
    home, source = compare_imports(
        scratch, "mail", (len(messages), total), lambda to, size: write_mail(to, messages, size), enrich
    )
    # The Project's code is a common word in this mail, so that the --project filter matches many messages.
    report("project add", run(home, "project", "add", "CRAN", "--title", "CRAN", "--responsibility", "owned"))
    report("sync, a new Project", run(home, "sync"))
    for query in QUERIES:
        report(
            f"search {query} --project", *(run(home, "search", query, "--project", "CRAN") for _ in range(9))
        )
    (source / "one-more.eml").write_bytes(copy_message(messages[0], total))
    report("sync, one new message", run(home, "sync"))
    (source / "one-more.eml").unlink()


def measure_tracker(scratch: Path, folder: Path, times: int, enrich: bool) -> None:
    items = sorted(folder.glob("*/*.json"))
    sizes = len(items), len(items) * times
    home, source = compare_imports(
        scratch, "tracker", sizes, lambda to, n: write_tracker(to, items, n), enrich
    )
    pulls = sorted((source / "pulls").iterdir(), key=lambda path: -path.stat().st_size)
    report("explain, the longest pull requests", *(run(home, "explain", "mrs", p.stem) for p in pulls[:5]))
    pull = json.loads(original := pulls[0].read_bytes())
    pull["comments"][0]["body"] += " Edited."
    pulls[0].write_text(json.dumps(pull), encoding="utf-8")
    report("sync, one edited note", run(home, "sync"))
    pulls[0].write_bytes(original)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mail", type=Path)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--tracker", type=Path)
    parser.add_argument("--times", type=int, default=10)
    parser.add_argument("--enrich", action="store_true", help="also measure `lore enrich all`")
    parser.add_argument("--keep", type=Path, help="where to leave the homes, and to leave or find the inputs")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = (options.keep or Path(name)).absolute()
        scratch.mkdir(parents=True, exist_ok=True)
        if options.mail:
            measure_mail(scratch, options.mail, options.messages, options.enrich)
        if options.tracker:
            measure_tracker(scratch, options.tracker, options.times, options.enrich)


if __name__ == "__main__":
    main()
