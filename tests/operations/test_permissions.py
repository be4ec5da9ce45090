"""Folders that the user may not enter."""

import os
import shutil
import subprocess
import sys

import pytest

from tests.mail.compose import compose, deliver

# Without its capabilities, root obeys permissions like any other user.
AS_USER = (
    ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.name == "posix" and not os.getuid() else []
)
pytestmark = pytest.mark.skipif(
    os.name != "posix" or bool(AS_USER and not shutil.which("setpriv")), reason="Needs POSIX permissions"
)


def run_with_closed(folder, code, *arguments):
    folder.chmod(0)
    try:
        command = [*AS_USER, sys.executable, "-c", code, *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, check=False)
    finally:
        folder.chmod(0o700)


@pytest.mark.parametrize("closed", ["drive", "drive/inbox"])
def test_doctor_names_a_source_that_it_cannot_enter_and_goes_on(tmp_path, home, add, closed):
    (tmp_path / "drive").mkdir()
    add("mail", deliver(tmp_path / "drive/inbox", a=compose("a")))
    code = "from lore_pipelines.cli.main import main; main()"
    done = run_with_closed(tmp_path / closed, code, "--home", home.root, "doctor")
    assert (done.returncode, "ok  ledger" in done.stdout) == (19, True)
    assert "source inbox: " in done.stderr
    assert "cannot be read: Permission denied" in done.stderr


def test_a_model_in_a_closed_cache_counts_as_not_fetched(tmp_path):
    (tmp_path / "cache").mkdir()
    code = "from lore_pipelines.llm.encoder.model_files import *; print(ENCODER.is_in(Path(os.sys.argv[1])))"
    assert run_with_closed(tmp_path / "cache", code, tmp_path / "cache/model").stdout == "False\n"
