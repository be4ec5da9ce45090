"""Counts the requests of a first sync of a large GitHub project, one hourly quota after another.

    python -m benchmarks.github [--items 20000] [--graphql] [--quota 5000] [--quotas 10]

The project is generated, and served by the tests' stand-in. Half of its items are pull requests, and a tenth
are open. On average an item has 4 comments and 4 events, and a pull request 3 inline comments and 1.5
reviews. The repository-wide lists are capped at 30,000. `--graphql` adds a Discussion for every 20 items.
"""

import argparse
import os
import random
import tempfile
import time
from collections import Counter
from contextlib import closing
from itertools import count
from pathlib import Path

from lore_pipelines.home import Home
from lore_pipelines.sources import Source, save_source
from lore_pipelines.tracker.archive import list_archived
from lore_pipelines.tracker.remote import download
from lore_pipelines.tracker.remote.stamps import Stamp
from tests.tracker.github_graphql import discussion, said
from tests.tracker.payloads import comment, inline, issue, on_day, pull
from tests.tracker.servers import TOKEN, GitHub

_DAYS = 2000


def fill(server: GitHub, items: int) -> None:
    rng, ids = random.Random(1), count(10**6)

    def draw(mean: float) -> range:
        """Most items have few of a thing, and a few have hundreds."""
        return range(min(round(mean * rng.lognormvariate(-0.72, 1.2)), 400))

    for number in range(1, items + 1):
        day = _DAYS * number / items

        def later(day: float = day) -> str:
            return on_day(min(day + rng.lognormvariate(0, 2), _DAYS + 1))

        is_pull, is_open = rng.random() < 0.5, rng.random() < 0.2 * number / items
        server.comments[number] = [comment(next(ids), "A comment.", at=later()) for _ in draw(4)]
        kinds = [*("labeled" for _ in draw(3)), *["closed"] * (not is_open)]
        events = [
            {"id": next(ids), "event": kind, "label": {"name": "bug"}, "created_at": later()}
            for kind in kinds
        ]
        server.parts[f"issues/{number}/events"] = events
        updated = max([on_day(day), *(each["created_at"] for each in (*events, *server.comments[number]))])
        state = "open" if is_open else "closed"
        server.items[number] = (pull if is_pull else issue)(
            number, at=on_day(day), state=state, updated_at=updated
        )
        if is_pull:
            server.inline[number] = [inline(next(ids), "A point.", at=later()) for _ in draw(3)]
            server.parts |= {
                f"pulls/{number}/reviews": [comment(next(ids), "Good.", state="APPROVED") for _ in draw(1.5)],
                f"pulls/{number}/commits": [
                    {"sha": f"c{n}", "commit": {"message": "Do"}} for n in (*draw(2), -1)
                ],
                f"pulls/{number}/files": [{"filename": f"{n}.py"} for n in (*draw(5), -1)],
            }
    for number in range(items + 1, items + 1 + items // 20 * server.has_graphql):
        comments = [
            said(next(ids), "Hm.", "bo", *(said(next(ids), "Yes.") for _ in draw(1))) for _ in draw(3)
        ]
        server.discussions[number] = discussion(
            number, "A question", "Why?", *comments, at=on_day(number / 20)
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--items", type=int, default=20_000)
    parser.add_argument("--graphql", action="store_true")
    parser.add_argument("--quota", type=int, default=5000)
    parser.add_argument("--quotas", type=int, default=10, help="Stop after this many.")
    options = parser.parse_args()
    os.environ["GITHUB_TOKEN"] = TOKEN
    with closing(GitHub()) as server, tempfile.TemporaryDirectory() as folder:
        server.page, server.cache = 100, {}
        server.has_graphql = server.has_discussions = options.graphql
        fill(server, options.items)
        comments = sum(map(len, [*server.comments.values(), *server.inline.values()]))
        print(f"{len(server.items):,} items, {comments:,} comments, {len(server.discussions):,} Discussions")
        home, source = Home.open(Path(folder)), Source("github", f"{server.origin}{server.root}", "acme/pump")
        save_source(home, source)
        for hour in range(1, options.quotas + 1):
            server.quota, server.points, began = options.quota, 5000, time.monotonic()
            while (backlog := _fetch(home, source).remainder.backlog) and backlog.halt != "rate_limit":
                pass
            _report(f"After quota {hour} ({time.monotonic() - began:.0f} s)", home, source, server)
            if not backlog:
                break
        if not backlog:
            server.requests.clear()
            server.quota = server.points = 5000
            _fetch(home, source)
            _report("A sync with nothing new", home, source, server)


def _fetch(home: Home, source: Source) -> download.Fetched:
    fetched = download.fetch_changes(home, source)
    if fetched.failures:
        raise SystemExit(f"{fetched.failures[0]}")
    if fetched.error and not fetched.remainder.backlog:
        raise fetched.error
    return fetched


def _report(title: str, home: Home, source: Source, server: GitHub) -> None:
    stamps = [Stamp.parse(each) for each in list_archived(home, source)[1].values()]
    listed = [each for each in stamps if not each.is_hidden]
    counted = [path for status, path, _ in server.requests if status not in (304, 403)]
    queries, owed = counted.count("graphql"), Counter(part for each in listed for part in each.owed)
    of_lists = sum(not any(map(str.isdigit, path)) for path in counted) - queries
    comments, unfinished = sum(len(e.marks) - 1 for e in listed), sum(e.is_open for e in listed)
    print(f"{title}: {len(counted) - queries:,} REST requests in all, {of_lists:,} of them for lists")
    print(f"  {queries:,} GraphQL queries in all, and {5000 - server.points:,} points in this hour")
    print(f"  {len(listed):,} items and {comments:,} comments; {unfinished:,} open items lack a part")
    print(f"  missing: {dict(owed) or 'nothing'}", flush=True)


if __name__ == "__main__":
    main()
