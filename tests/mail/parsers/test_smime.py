import shutil
import subprocess

import pytest

from lore_pipelines.mail.parsers import parse_message
from tests.mail.parsers.builders import HEAD, write_message

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl")

TEXT = "请确认报价。" * 500


@pytest.fixture
def protect(tmp_path):
    def openssl(command, given=None):
        arguments = ["openssl", *command.split()]
        return subprocess.run(arguments, input=given, cwd=tmp_path, check=True, capture_output=True).stdout

    openssl("req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=a -keyout key -out cert")
    letter = write_message(TEXT, ("a.txt", b"20 each"))
    return lambda options: HEAD + openssl(f"cms {options}", letter)


@pytest.mark.parametrize("form", ["", "-stream"])
def test_a_message_wrapped_in_its_signature_is_read(protect, form):
    message = parse_message(protect(f"-sign -nodetach -signer cert -inkey key {form}"))
    assert (message.text, message.warnings) == (TEXT, ())
    assert [(part.filename, part.container) for part in message.parts] == [("smime.p7m", None), ("a.txt", 0)]


def test_an_encrypted_message_is_kept_unread(protect):
    message = parse_message(protect("-encrypt -aes128 cert"))
    assert (message.text, [part.filename for part in message.parts]) == ("", ["smime.p7m"])
