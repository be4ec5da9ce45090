import pytest

from tests.matters.requests.mailbox import Mailbox


@pytest.fixture
def mailbox(home, tmp_path):
    return Mailbox(home, tmp_path / "inbox")
