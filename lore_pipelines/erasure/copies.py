"""Finds the copies of a home's data that Lore has left inside it, and what lies beyond an erasure."""

import os
import shutil
from collections.abc import Collection, Iterator
from pathlib import Path

from lore_pipelines.erasure.history import has_storage_elsewhere
from lore_pipelines.erasure.selection import Kind, Request
from lore_pipelines.home import Home
from lore_pipelines.sources import list_sources


def list_automatic_copies(home: Home) -> list[Path]:
    """Returns the ledgers that upgrades kept, and what killed restores unpacked. An erasure deletes them."""
    return sorted([*home.root.glob("backups/ledger-before-*"), *home.root.glob(".restoring-*")])


def delete_automatic_copies(home: Home) -> None:
    for path in list_automatic_copies(home):
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def list_replaced_homes(home: Home) -> list[Path]:
    """Returns the homes that `lore restore --replace` set aside. They may hold work that nothing else has."""
    return sorted(path.parent for path in home.root.glob("backups/replaced-*/ledger.sqlite"))


def list_unreached(home: Home, request: Request | None, hosted_models: Collection[str]) -> Iterator[str]:
    yield "Backups. `lore restore` of an earlier one brings the mail back, so delete them and take a new one."
    for path in sorted([*home.root.glob("*.zip"), *home.root.glob("backups/*.zip")]):
        yield f"The backup {path}, which is inside the home."
    yield "Your own mail files and mail servers, which Lore never changes, and whatever you exported."
    if hosted_models:
        yield f"The providers of the hosted models that were sent it: {', '.join(sorted(hosted_models))}."
    if request and request.kind is Kind.ADDRESS:
        if request.value in home.config_path.read_text(encoding="utf-8", errors="replace").lower():
            yield f"{home.config_path}, which has the address."
        for source in list_sources(home):
            if request.value in f"{source.name} {source.location}".lower().replace("%40", "@"):
                yield f'The source "{source.name}", whose name or location has the address.'
    if home.cluster and (home.cluster.ledger or home.cluster.dagster):
        yield "PostgreSQL's write-ahead log, its replicas and its backups."
    if home.cluster and home.cluster.storage:
        yield "Earlier versions of the bucket's objects, if it keeps versions."
    if home.cluster:
        yield "The index, vectors and logs on other machines of the cluster."
    if has_storage_elsewhere(home):
        yield "Dagster's history or logs, if dagster.yaml keeps them outside the home."
    if folder := os.environ.get("LORE_VECTORS"):
        yield f"The cache of sentence vectors in {folder}."
