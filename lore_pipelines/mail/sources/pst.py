"""Reads Outlook data files (.pst and .ost) with libpst's `readpst` program."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from lore_pipelines.mail.message import Original, ReadFailure
from lore_pipelines.mail.parsers import limits
from lore_pipelines.text.decoder import decode_text

PST_SIGNATURE = b"!BDN"

_HOW_TO_INSTALL = (
    "it is an Outlook data file, which needs the readpst program: `apt install pst-utils` on Debian, Ubuntu "
    "or WSL, `brew install libpst` on macOS; or drag the messages from Outlook into a folder"
)


def read_pst(path: Path, location: str) -> Iterator[Original | ReadFailure]:
    if not (program := shutil.which("readpst")):
        yield ReadFailure(location, _HOW_TO_INSTALL, retry=True)
        return
    with tempfile.TemporaryDirectory(prefix="lore-pst-") as scratch:
        # One file per message, mail only, in UTF-8, in one process.
        options = ["-e", "-t", "e", "-8", "-j", "0", "-q", "-o", scratch]
        run = subprocess.run(
            [program, *options, path.resolve()], stdin=subprocess.DEVNULL, capture_output=True
        )
        for file in sorted(
            Path(scratch).rglob("*.eml"), key=lambda one: (one.parent, len(one.name), one.name)
        ):
            folder = decode_text(bytes(file.parent.relative_to(scratch))).replace("\\", "/")
            where = f"{location}#{folder}/{file.stem}"
            if file.stat().st_size > limits.MESSAGE_BYTES:
                yield ReadFailure(where, limits.TOO_LARGE)
            else:
                yield Original(folder, where, _fix_boundaries(file.read_bytes()))
        if run.returncode:
            output = " ".join(decode_text(run.stderr + run.stdout).split())[-300:]
            yield ReadFailure(
                location, f"readpst could not read all of it: {output or f'exit status {run.returncode}'}"
            )


def _fix_boundaries(content: bytes) -> bytes:
    """Renumbers readpst's random MIME boundaries, which would make each import look like new mail."""
    numbers: dict[bytes, int] = {}
    return re.sub(
        rb"(?<=LibPST-iamunique-)\d+",
        lambda found: b"%d" % numbers.setdefault(found[0], len(numbers)),
        content,
    )
