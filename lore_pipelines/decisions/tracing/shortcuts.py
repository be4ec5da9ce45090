"""Skips the part of a large file's history in which some lines stayed as they are.

`git blame` compares every two versions of a file, which takes a second for a long document with a thousand
commits. Looking for the lines in a sample of the versions is many times faster.
"""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lore_pipelines.decisions.git.history import list_file_commits
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.tracing.versions import Version
from lore_pipelines.errors import InputError

LARGE_FILE = 100_000
"""The number of characters from which a file's versions are sampled."""
STRIDE = 16
_AT_ONCE = 12
_MOST_VERSIONS = 4096


def skip_unchanged(
    repository: Repository, cache: Path, commit: str | None, version: Version, numbers: Sequence[int]
) -> tuple[str | None, dict[int, int]]:
    """Returns the commit from which to blame the lines of `version`, and each line's number there."""
    found = commit, {number: number for number in numbers}
    if len(version.text) < LARGE_FILE or "\n" in version.path:
        return found
    blocks = {number: _make_block(version, number) for number in numbers}
    shas = list_file_commits(
        repository, cache, commit or "HEAD", version.path, _MOST_VERSIONS, is_mainline=True
    )
    samples = shas[::STRIDE] if len(shas) > STRIDE else []
    # A partial clone lacks versions, and so does a commit that deleted the file. Blame takes over there.
    with suppress(InputError):
        for first in range(0, len(samples), _AT_ONCE):
            batch = samples[first : first + _AT_ONCE]
            for sha, blob in zip(
                batch, repository.read_blobs([f"{s}:{version.path}" for s in batch]), strict=True
            ):
                text = b"\n" + blob.replace(b"\r\n", b"\n")
                if any(text.count(block) != 1 for block, _ in blocks.values()):
                    return found
                found = sha, {n: text.count(b"\n", 0, text.find(b)) + at for n, (b, at) in blocks.items()}
    return found


def _make_block(version: Version, number: int) -> tuple[bytes, int]:
    """Returns the text to look for, and the line's number in it. A repeated line needs its neighbours."""
    alone = f"\n{version.lines[number - 1]}\n"
    if version.text.count(alone) == 1:
        return alone.encode(), 1
    return "\n".join(["", *version.lines[max(number - 2, 0) : number + 1], ""]).encode(), min(number, 2)
