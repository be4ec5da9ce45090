"""Installs the sources of the invented sample company in a home, for `lore demo` and its job."""

import os
import shutil
import subprocess
from datetime import date
from pathlib import Path

from pydantic import BaseModel

from lore_pipelines.catalog.sources import add_source
from lore_pipelines.config.schema import add_addresses
from lore_pipelines.errors import InputError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.projects.queries.projects import list_projects
from lore_pipelines.projects.seeds.importer import import_seeds
from lore_pipelines.sources import Source, list_sources

_PACKAGE = Path(__file__).parents[1]
# The sample is inside the package in a wheel, and under data/ in a checkout.
SAMPLE = _PACKAGE / "sample" if (_PACKAGE / "sample").is_dir() else _PACKAGE.parent / "data" / "sample"


class Questions(BaseModel):
    today: date
    ask: str
    search: str
    explain: int
    why: str


class Sample(BaseModel):
    addresses: list[str]
    vault_scope: str
    tracker: str
    questions: Questions


def can_install_sample(home: Home) -> bool:
    """Returns whether the home is free of the user's own data, with which the sample must not be mixed."""
    locations = [Path(source.location) for source in list_sources(home)]
    if not locations:
        return not home.lake.read_receipts("mail_archive") and not list_projects(home)
    return all(location.is_relative_to(home.root.resolve() / "sample") for location in locations)


def install_sample(home: Home) -> Sample:
    """Copies the sample sources into the home and adds them. A second call keeps any edits to the copies."""
    if not can_install_sample(home):
        raise UsageError(
            f"{home.root} has data of your own",
            "Give the demo a new folder with --home, or leave --home out.",
        )
    sample = Sample.model_validate_json((SAMPLE / "sample.json").read_bytes())
    folder = home.root / "sample"
    if not any(source.kind == "git" for source in list_sources(home)):
        shutil.copytree(SAMPLE, folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
        _make_repository(folder / "repository", folder / "repository.fi")
        add_addresses(home.config_path, sample.addresses)
        shutil.copyfile(folder / "projects.csv", home.seed_path)
        import_seeds(home, home.seed_path)
        add_source(home, Source("vault", str(folder / "vault"), scope=sample.vault_scope))
        add_source(home, Source("mail", str(folder / "mail")))
        add_source(home, Source("tracker", str(folder / "tracker" / "issues.json"), sample.tracker))
        add_source(home, Source("interview", str(folder / "interview.jsonl"), "next-tester"))
        add_source(home, Source("git", str(folder / "repository"), "eol-tester", project=sample.tracker))
    return sample


def _make_repository(folder: Path, history: Path) -> None:
    folder.mkdir(exist_ok=True)
    # The user's git settings could install hooks, change line endings or choose another hash algorithm.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    steps = [(["init"], b""), (["fast-import"], history.read_bytes()), (["checkout", "--force", "main"], b"")]
    try:
        for arguments, stdin in steps:
            subprocess.run(
                ["git", *arguments], cwd=folder, env=environment, input=stdin, capture_output=True, check=True
            )
    except FileNotFoundError as error:
        raise InputError(
            "The demo needs git, which was not found", "Install git and put it on PATH."
        ) from error
