"""Windows neither replaces nor deletes a file that a reader or a virus scanner has open."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

PATIENCE_SECONDS = 10 if os.name == "nt" else 0


def wait_for_readers(change: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        with suppress(PermissionError):
            change()
            return
        time.sleep(0.05)
    change()
