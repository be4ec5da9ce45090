"""Times `lore enrich discussions`, as a whole process, against a service that takes 1 s a call.

    python -m benchmarks.runner TRACKER_EXPORT [--provider anthropic] [--rounds 1]

The export needs 2,000 threads. For comparison, a bare thread pool posts the same requests again; `--no-peer`
skips that.
"""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2

from lore_pipelines.home import Home
from tests.llm.hosted import configure
from tests.llm.servers.anthropic import AnthropicServer
from tests.llm.servers.bedrock import BedrockServer
from tests.llm.servers.openai import OpenAIServer
from tests.llm.threads import answer_thread, write_export

LORE = Path(sys.executable).with_name("lore")
SERVERS = {kind.provider: kind for kind in (AnthropicServer, BedrockServer, OpenAIServer)}
LATENCY = 1.0
TARGETS = [(100, 4, 35.0), (2000, 32, 1.15 * 2000 / 32)]
"""The number of threads, the concurrency, and the time in seconds that the run should stay under."""


def run(home, *arguments, **environment):
    command = [LORE, "--home", home, "-J", *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)["data"]


def time_pool(server, concurrency):
    def post(request):
        path, headers, body = request
        kept = {name: value for name, value in headers.items() if name.lower() != "content-length"}
        client.post(server.url + path, headers=kept, json=body).raise_for_status()

    started = time.monotonic()
    limits = httpx2.Limits(max_keepalive_connections=concurrency)
    with httpx2.Client(limits=limits, trust_env=False) as client, ThreadPoolExecutor(concurrency) as pool:
        list(pool.map(post, list(server.requests)))
    return time.monotonic() - started


def time_enrich(kind, home, threads, concurrency, target, *, with_baseline):
    with kind(answer_thread, LATENCY) as server:
        configure(Home(home), **server.settings, concurrency=concurrency)
        started = time.monotonic()
        data = run(home, "enrich", "discussions", "--max-threads", threads, **server.environment)
        ended = time.monotonic()
        assert len(server.asked) == threads <= data["enriched"], data
        first, last = server.times[0], server.times[-1] + LATENCY
        seconds, ideal = ended - started, math.ceil(threads / concurrency) * LATENCY
        print(
            f"{threads} of {data['total']} threads, concurrency {concurrency}: {seconds:.1f} s, "
            f"{seconds / ideal - 1:.1%} over the ideal {ideal:.0f} s; target {target:.1f} s "
            f"{'met' if seconds <= target else 'MISSED'}\n"
            f"  before the first call {first - started:.1f} s, calling {last - first:.1f} s, "
            f"after the last {ended - last:.1f} s; at most {server.most_in_flight} in flight"
        )
        if with_baseline:
            print(f"  bare thread pool: {time_pool(server, concurrency):.1f} s")


def count_rerun_calls(kind, folder):
    home, export = folder / "rerun", write_export(folder / "rerun.json", 100)
    run(home, "source", "add", "tracker", export, "--name", "invented/rerun")
    with kind(answer_thread) as server:
        configure(Home(home), **server.settings)
        for label, edited in [("first run", None), ("unchanged rerun", None), ("one edited note", 7)]:
            if edited:
                write_export(export, 100, edited)
            before = len(server.asked)
            run(home, "sync")
            run(home, "enrich", "discussions", **server.environment)
            print(f"{label}: {len(server.asked) - before} calls")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("export", type=Path)
    parser.add_argument("--provider", choices=SERVERS, default="anthropic")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--no-peer", action="store_true")
    options = parser.parse_args()
    kind = SERVERS[options.provider]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        run(folder / "synced", "source", "add", "tracker", options.export, "--name", "benchmark/runner")
        run(folder / "synced", "sync")
        for place, target in enumerate(TARGETS * options.rounds):
            home = shutil.copytree(folder / "synced", folder / str(place))
            time_enrich(kind, home, *target, with_baseline=not options.no_peer)
        count_rerun_calls(kind, folder)


if __name__ == "__main__":
    main()
