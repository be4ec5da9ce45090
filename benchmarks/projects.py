"""Times the matching of invented Projects against a folder of mail, beside grep with the same terms.

    python benchmarks/projects.py MAIL_FOLDER [--projects 1000]

Titles and aliases are drawn from the mail's own subjects, so that they are found often.
"""

import argparse
import random
import re
import resource
import subprocess
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from lore_pipelines.catalog.sources import add_source
from lore_pipelines.home import Home
from lore_pipelines.mail import stages as mail_stages
from lore_pipelines.mail.records import COMMUNICATIONS
from lore_pipelines.matters.stages import HINTS
from lore_pipelines.projects.records import Project, Responsibility
from lore_pipelines.projects.stages import STAGES
from lore_pipelines.projects.store import write_project
from lore_pipelines.sources import Source
from lore_pipelines.stages.build import build_stage


def invent_projects(count: int, words: list[str]) -> list[Project]:
    chance = random.Random(1)

    def invent_name() -> str:
        return " ".join(chance.sample(words, 2))

    return [
        Project(
            f"{chance.choice(['PRJ-24', 'PRJ-25', 'CM', 'RFQ'])}-{100_000 + number}",
            invent_name(),
            Responsibility.OWNED,
            aliases=(invent_name(), "".join(chr(chance.randrange(0x4E00, 0x5200)) for _ in range(4))),
            strong_aliases=(invent_name(),) if number % 10 == 0 else (),
            variants=(f"{chance.choice('BELNX')}{210 + number}",),
        ).normalize()
        for number in range(count)
    ]


def time_grep(folder: Path, terms: list[str], texts: list[str]) -> float:
    (folder / "terms").write_text("\n".join(terms), encoding="utf-8")
    (folder / "texts").write_text("\n".join(texts), encoding="utf-8")
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    subprocess.run(
        ["grep", "-Fiwoaf", "terms", "texts"], cwd=folder, capture_output=True, env={"LC_ALL": "C"}
    )
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("mail")
    parser.add_argument("--projects", type=int, default=1000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        home = Home.open(Path(folder, "home"))
        add_source(home, Source("mail", options.mail))
        for stage in mail_stages.STAGES:
            list(build_stage(home, stage))
        mail = list(home.lake.read_columns(COMMUNICATIONS, ["subject", "text"]))
        words = sorted({word for subject, _ in mail for word in re.findall(r"[a-z]{4,}", subject.lower())})
        projects = invent_projects(options.projects, words)
        with home.ledger.write() as connection:
            for project in projects:
                write_project(connection, None, project)

        texts = [text for pair in mail for text in pair]
        print(f"{len(mail):,} messages, {sum(map(len, texts)) / 1e6:.1f} M characters")
        for stage in (*STAGES, HINTS):
            started = time.process_time()
            built = list(build_stage(home, replace(stage, parallel=False)))
            rows = sum(each.receipt.counts[stage.name] for each in built if each.receipt)
            print(f"{stage.name:<18}{time.process_time() - started:6.2f} CPU s  {rows:,} rows")
        terms = [
            term for p in projects for term in (p.code, p.title, *p.aliases, *p.strong_aliases, *p.variants)
        ]
        print(f"{'grep -Fiwo':<18}{time_grep(Path(folder), terms, texts):6.2f} CPU s")


if __name__ == "__main__":
    main()
