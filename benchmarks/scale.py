"""Measures an import, queries and one change, each at two sizes of which the larger is ten times the smaller.

    python benchmarks/scale.py [--mail FOLDER] [--tracker FOLDER] [--keep FOLDER]
    python benchmarks/scale.py --mail FOLDER --messages 1000000 --largest-kb 8 --once

The inputs are copies of the given ones under new IDs. Each message is a file, and the copied issues all
belong to one tracker. `--tracker` is a github-metadata-backup folder. Memory is read from /proc, so this
needs Linux.
"""

import argparse
import json
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import count, islice
from pathlib import Path

from lore_pipelines.mail.message import Original
from lore_pipelines.mail.sources.folders import read_mail_file
from lore_pipelines.mail.sources.listing import list_mail_files

LORE = Path(sys.executable).with_name("lore")
QUERIES = ["error", "the", '"does not work"', "build failed windows", "问题"]
PROJECT = "UHD"
"""A common word on the usrp-users list, so that the Project has much of the mail."""
ROUNDS = 9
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


def import_source(
    scratch: Path, kind: str, size: int, write: Callable[[Path, int], None], enrich: bool
) -> Path:
    """Imports an input into a new home, unless an earlier run has left one, and returns the home."""
    source, home = scratch / f"{kind}-{size}", scratch / f"home-{kind}-{size}"
    if not source.exists():
        write(source, size)
    if not home.exists():
        home.mkdir()
        (home / "config.json").write_text(json.dumps({"enrichment": {"provider": "local", "encoder": False}}))
        run(home, "source", "add", kind, source)
        if kind == "mail":
            run(home, "project", "add", PROJECT, "--title", PROJECT, "--responsibility", "owned")
        for step in [("sync",), ("enrich", "all")] if enrich else [("sync",)]:
            report(f"{kind}, {size:,}: {' '.join(step)}", run(home, *step))
    return home


def measure_queries(home: Path, *filters: str) -> None:
    for query in QUERIES:
        report(
            f"search {query} {' '.join(filters)}", *(run(home, "search", query, *filters) for _ in range(9))
        )


def measure_history(home: Path) -> int:
    return sum(file.stat().st_size for file in (home / "dagster").rglob("*") if file.is_file())


def compare_changes(label: str, homes: Sequence[Path], change: Callable[[Path], None]) -> None:
    """Makes a change to each home's source and runs `lore run`. The homes take turns, as machines vary."""
    costs: dict[Path, list[Cost]] = {home: [] for home in homes}
    for home in homes:
        run(home, "run")
    history = measure_history(homes[-1])
    for _ in range(ROUNDS):
        for home in homes:
            change(home.with_name(home.name.removeprefix("home-")))
            costs[home].append(run(home, "run"))
    for home in homes:
        report(f"run, {label}: {home.name}", *costs[home])
    small, large = (statistics.median(cost.cpu_seconds for cost in costs[home]) for home in homes)
    print(f"run, {label}: large against small, in CPU: {large / small:.2f}")
    added = (measure_history(homes[-1]) - history) / ROUNDS
    print(f"run, {label}: added to the history of runs: {added / 1000:.0f} kB")


def measure_mail(scratch: Path, options: argparse.Namespace) -> None:
    found = (each for file in list_mail_files(options.mail) for each in read_mail_file(file))
    originals = (each.content for each in found if isinstance(each, Original))
    messages = [raw for raw in originals if not options.largest_kb or len(raw) <= 1024 * options.largest_kb]
    homes = [
        import_source(scratch, "mail", size, lambda to, n: write_mail(to, messages, n), not options.once)
        for size in ([options.messages] if options.once else [options.messages // 10, options.messages])
    ]
    report("sync, nothing new", *(run(homes[-1], "sync") for _ in range(3)))
    measure_queries(homes[-1])
    measure_queries(homes[-1], "--project", PROJECT)

    def deliver(source: Path) -> None:
        copy = time.time_ns()
        raw = next(raw for raw in messages if PROJECT.encode() in _SUBJECT.search(raw)[0])
        (source / f"new-{copy}.eml").write_bytes(copy_message(raw, copy))

    if not options.once:
        compare_changes("one new mail", homes, deliver)


def measure_tracker(scratch: Path, folder: Path) -> None:
    items = sorted(folder.glob("*/*.json"))
    homes = [
        import_source(scratch, "tracker", size, lambda to, n: write_tracker(to, items, n), True)
        for size in (len(items), 10 * len(items))
    ]
    report("sync, nothing new", *(run(homes[-1], "sync") for _ in range(3)))
    measure_queries(homes[-1])
    pulls = sorted(
        (each for each in items if each.parent.name == "pulls"), key=lambda path: -path.stat().st_size
    )
    report(
        "explain, the longest pull requests", *(run(homes[-1], "explain", "mrs", p.stem) for p in pulls[:5])
    )
    discussed = [each for each in pulls if json.loads(each.read_bytes())["comments"]]

    def edit(name: str, source: Path) -> None:
        pull = json.loads((source / "pulls" / name).read_bytes())
        pull["comments"][0]["body"] += " Edited."
        (source / "pulls" / name).write_text(json.dumps(pull), encoding="utf-8")

    compare_changes("a comment on a median item", homes, partial(edit, discussed[len(discussed) // 2].name))
    compare_changes("a comment on the longest", homes, partial(edit, discussed[0].name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mail", type=Path)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--largest-kb", type=int, help="copy only messages up to this size, to save disk")
    parser.add_argument("--once", action="store_true", help="only sync and search the larger mail archive")
    parser.add_argument("--tracker", type=Path)
    parser.add_argument("--keep", type=Path, help="where to leave, or to find, the inputs and the homes")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = (options.keep or Path(name)).absolute()
        scratch.mkdir(parents=True, exist_ok=True)
        if options.mail:
            measure_mail(scratch, options)
        if options.tracker:
            measure_tracker(scratch, options.tracker)


if __name__ == "__main__":
    main()
