"""Times every page of a running `lore serve` on real data, and the stylesheet as a baseline for HTTP.

    python benchmarks/web.py MAIL_FOLDER TRACKER_EXPORT REPOSITORY
    python benchmarks/web.py --home HOME      # a home that has been run already, which is copied

A mailing list gives Lore no work to propose. To fill the queue, its longest threads are corrected to be RFQs
of invented Projects, and a third of the proposals are approved. Each page is timed for its largest record.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import httpx2

from lore_pipelines.actions.mail import Correction
from lore_pipelines.actions.projects import add_project
from lore_pipelines.actions.refresh import refresh_queue_and_search
from lore_pipelines.actions.review import approve_all
from lore_pipelines.catalog.sample import SAMPLE
from lore_pipelines.decisions.queries.cards import open_graph
from lore_pipelines.decisions.queries.explorer import Explorer, list_repositories
from lore_pipelines.home import Home
from lore_pipelines.mail.records import FILE_REFERENCES, THREAD_MEMBERS, FileRole
from lore_pipelines.matters.queries.mail_lines import read_mail_lines
from lore_pipelines.matters.queries.review import list_review
from lore_pipelines.matters.review.corrections import apply_correction
from lore_pipelines.projects.records import Project, Responsibility
from lore_pipelines.tracker.records import THREAD_DIGESTS
from lore_pipelines.web.links import link

LORE = [str(Path(sys.executable).with_name("lore")), "--json", "--home"]
PROJECTS, THREADS, ROUNDS, TARGET_MS = 60, 300, 9, 200


def build(root: Path, mail: str, tracker: str, repository: str) -> None:
    for command in (
        ["source", "add", "mail", mail],
        ["source", "add", "tracker", tracker, "--name", "tracker"],
        ["source", "add", "git", repository, "--project", "tracker"],
        ["source", "add", "interview", str(SAMPLE / "interview.jsonl")],
        ["run"],
    ):
        subprocess.run([*LORE, root, *command], check=True, stdout=subprocess.DEVNULL)


def fill_queue(home: Home) -> None:
    for number in range(PROJECTS):
        add_project(home, Project(f"PRJ-{number}", f"Project {number}", Responsibility.OWNED))
    members = list(home.lake.read_all(THREAD_MEMBERS))
    longest = Counter(member.thread_id for member in members).most_common(THREADS)
    projects = {thread: f"PRJ-{place % PROJECTS}" for place, (thread, _) in enumerate(longest)}
    project_of = {
        each.communication_id: projects[each.thread_id] for each in members if each.thread_id in projects
    }
    lines = read_mail_lines(home, project_of)
    with home.ledger.write() as connection:
        for line in lines:
            apply_correction(connection, line, Correction(project=project_of[line.id], matter_type="rfq"))
    refresh_queue_and_search(home)
    items = sorted(list_review(home).items, key=lambda item: -item.mail_count)
    approve_all(home, [item.id for item in items[1::3]])
    print(f"{len(members):,} messages, {len(items):,} Review Items, of which a third are approved")


def list_pages(home: Home) -> dict[str, str]:
    item = max(list_review(home).items, key=lambda item: item.mail_count)
    [(thread, _)] = Counter(each.thread_id for each in home.lake.read_all(THREAD_MEMBERS)).most_common(1)
    html = max(
        (f for f in home.lake.read_all(FILE_REFERENCES) if f.role is FileRole.HTML), key=lambda f: f.size
    )
    [(issue, _)] = Counter(each.item_id for each in home.lake.read_all(THREAD_DIGESTS)).most_common(1)
    cards = open_graph(home, list_repositories(home)[0].repository)
    decisions, explorer = cards.list_decisions(), Explorer(cards)
    hub = explorer.find_hub() or decisions[0]
    around = [branch.tie.decision.id for branch in explorer.explore(hub).branches]
    [(path, _)] = Counter(path for each in decisions for path in each.affects.files).most_common(1)
    print(f"{len(decisions):,} decisions; the largest Review Item has {item.mail_count} mails\n")
    return {
        "the stylesheet": "/static/base.css",
        "review": "/review",
        "review, the largest item": link("review", item.id),
        "intake": "/intake",
        "matters": "/matters",
        "the largest Matter": "/matters/M-1",
        "projects": "/projects",
        "a Project": "/projects/PRJ-1",
        "mail": "/mail",
        "the longest thread": link("mail", thread),
        "the largest HTML mail": link("mail", html.communication_id, "html"),
        "search": link("search", q="clock rate"),
        "search for the commonest word": link("search", q="the"),
        "search in a Project": link("search", q="error", project="PRJ-1"),
        "decisions": "/decisions",
        "a decision, expanded 7 times": link("decisions", hub.id, open=around),
        "why, a path": link("decisions", "why", target=path),
        "why, a line": link("decisions", "why", target=f"{path}:20"),
        "why, words": link("decisions", "why", target="constant time"),
        "gaps": "/decisions/gaps",
        "triage": "/issues",
        "duplicates": "/issues/duplicates",
        "discourse": "/issues/discourse",
        "the most discussed item": link("issues", issue),
        "an interview": "/interviews",
        "status": "/status",
        "(its check of the sources)": "/status?check=true",
    }


def read_cpu_ms(pid: int) -> float:
    """Returns the CPU time of the server and its git commands, which a busy machine does not inflate."""
    ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
    return 1000 * sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def measure(client: httpx2.Client, pages: dict[str, str], pid: int) -> None:
    print(f"{'ms':<32}{'first':>7}{'median':>8}{'CPU':>7}{'kB':>6}")
    for name, path in pages.items():
        times, used = [], read_cpu_ms(pid)
        for _ in range(ROUNDS):
            started = time.perf_counter()
            size = len(client.get(path).raise_for_status().content)
            times.append(1000 * (time.perf_counter() - started))
        median = statistics.median(times)
        verdict = f"  over {TARGET_MS}" if median > TARGET_MS else ""
        cpu = (read_cpu_ms(pid) - used) / ROUNDS
        print(f"{name:<32}{times[0]:7.0f}{median:8.0f}{cpu:7.0f}{size / 1000:6.0f}{verdict}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("sources", nargs="*")
    parser.add_argument("--home")
    options = parser.parse_args()
    if len(options.sources) != (0 if options.home else 3):
        parser.error("give three sources, or --home")
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "home")
        if options.home:
            shutil.copytree(options.home, root)
        else:
            build(root, *options.sources)
        fill_queue(Home.open(root))
        pages = list_pages(Home.open(root))
        with subprocess.Popen([*LORE, root, "serve", "--port", "0"], stdout=subprocess.PIPE) as server:
            try:
                url = json.loads(server.stdout.readline())["data"]["url"]
                with httpx2.Client(base_url=url, trust_env=False, timeout=60) as client:
                    measure(client, pages, server.pid)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
