"""Real services, at real cost: set LORE_TEST_ANTHROPIC, LORE_TEST_BEDROCK or LORE_TEST_OPENAI to 1."""

import os

import pytest

from tests.llm.hosted import ask, configure
from tests.llm.remarks import write_remarks


def is_off(provider):
    return os.environ.get(f"LORE_TEST_{provider.upper()}") != "1"


@pytest.mark.parametrize(
    ("provider", "batch"),
    [
        pytest.param(provider, batch, marks=pytest.mark.skipif(is_off(switch), reason="live"))
        for provider, batch, switch in [
            ("anthropic", False, "anthropic"),
            ("anthropic", True, "anthropic_batch"),
            ("bedrock", False, "bedrock"),
            ("openai", False, "openai"),
        ]
    ],
)
def test_a_live_service_answers(home, provider, batch):
    server = {
        "baseUrl": os.environ.get("LORE_TEST_OPENAI_URL"),
        "modelId": os.environ.get("LORE_TEST_OPENAI_MODEL"),
    }
    configure(home, provider=provider, openai=server)
    write_remarks(home, {"2026-01": {"a": "Has the release been tagged yet?"}})
    run = ask(home, batch=batch)
    assert run.results == {"question": 1}
    assert run.input_tokens > 0
