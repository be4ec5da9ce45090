"""Runs `lore` and kills it at its Nth write: `python -m tests.erasure.dying N ARGUMENTS`."""

import os
import signal
import sys
from itertools import count

from lore_pipelines.cli.main import run
from lore_pipelines.storage.folder import Folder
from lore_pipelines.storage.index import Index
from lore_pipelines.storage.ledger.database import Ledger


def die_at(last, arguments):
    writes = count(1)

    def watch(write):
        def watched(*args, **kwargs):
            if next(writes) == last:
                os.kill(os.getpid(), signal.SIGKILL)
            return write(*args, **kwargs)

        return watched

    for owner, name in [(Folder, "write"), (Folder, "delete"), (Ledger, "write"), (Index, "update")]:
        setattr(owner, name, watch(getattr(owner, name)))
    status = run(arguments)
    print(next(writes) - 1, file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(die_at(int(sys.argv[1]), sys.argv[2:]))
