"""Retries file changes on Windows, which cannot replace or delete a file that another program has open."""

import os
from collections.abc import Callable
from contextlib import suppress

MAX_WAIT_SECONDS = 10 if os.name == "nt" else 0


def wait_for_readers(change: Callable[[], object]) -> None:
    # Setting up the retries takes longer than writing a small file.
    with suppress(PermissionError):
        change()
        return
    # Imported here because `lore search` loads this module, and should not wait for tenacity.
    from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_fixed

    in_use, deadline = retry_if_exception_type(PermissionError), stop_after_delay(MAX_WAIT_SECONDS)
    Retrying(retry=in_use, stop=deadline, wait=wait_fixed(0.05), reraise=True)(change)
