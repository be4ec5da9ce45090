"""Reads a change from git, and takes its imprint."""

from collections.abc import Sequence
from dataclasses import dataclass

from lore_pipelines.decisions.anchors.imprints import Revision, choose_diffs, make_imprint, renew_imprint
from lore_pipelines.decisions.anchors.listing import Listing
from lore_pipelines.decisions.anchors.locator import locate_marks
from lore_pipelines.decisions.anchors.marks import Imprint
from lore_pipelines.decisions.git.diffs import FileDiff, read_diffs
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.errors import InputError


@dataclass(frozen=True)
class Change:
    """A row of changes.sql."""

    key: str
    basis: str
    title: str
    base: str | None
    tip: str
    keepers: tuple[str, ...]
    """The later commits that say that they keep its decision, oldest first."""


def read_imprint(repository: Repository, change: Change) -> Imprint:
    try:
        imprint = _read_own(repository, change)
        for sha in change.keepers:
            imprint = _renew(repository, imprint, sha)
    except InputError:
        # Another basis makes the next build try again.
        return Imprint(change.key, f"unread {change.basis}", change.tip, is_unread=True)
    return imprint


def _read_own(repository: Repository, change: Change) -> Imprint:
    imprint = Imprint(change.key, change.basis, change.tip)
    if imprint.is_deleted_file:
        # A deleted file is followed as if its deletion, backwards, had written it.
        groups = [read_diffs(repository, change.tip, change.base or change.tip, change.key[5:])]
    else:
        groups = list(choose_diffs(read_diffs(repository, change.base, change.tip)))
    for diffs in groups:
        revisions = _read_revisions(repository, diffs)
        if any(any(each.list_hunks()) for each in revisions):
            return make_imprint(imprint, change.title, revisions)
    return imprint


def _renew(repository: Repository, imprint: Imprint, sha: str) -> Imprint:
    diffs = [diff for group in choose_diffs(read_diffs(repository, f"{sha}^", sha)) for diff in group]
    revisions = _read_revisions(repository, diffs)
    olds = {each.old.path: each.old for each in revisions}
    sightings = locate_marks(imprint.marks, olds, list(olds.values()))
    return renew_imprint(imprint, revisions, {(s.listing.path, s.match.first): s.mark for s in sightings})


def _read_revisions(repository: Repository, diffs: Sequence[FileDiff]) -> list[Revision]:
    blobs = [blob for diff in diffs for blob in (diff.old_blob, diff.blob) if blob]
    contents: dict[str | None, bytes] = dict(zip(blobs, repository.read_blobs(blobs), strict=True))
    contents[None] = b""
    return [
        Revision(
            diff, Listing(diff.old_path, contents[diff.old_blob]), Listing(diff.path, contents[diff.blob])
        )
        for diff in diffs
    ]
