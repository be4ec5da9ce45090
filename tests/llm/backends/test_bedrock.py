import json
from datetime import UTC, datetime, timedelta
from hashlib import sha256

import pytest

from lore_pipelines import errors
from lore_pipelines.llm.backends.bedrock import choose_anthropic_version
from lore_pipelines.llm.backends.prices import find_list_price
from lore_pipelines.llm.backends.selection import check_backend
from tests.llm.hosted import ask, configure
from tests.llm.remarks import TASK, write_remarks
from tests.llm.servers.anthropic import STRICT_MODELS
from tests.llm.servers.base import Error
from tests.llm.servers.bedrock import ARN, BedrockServer


@pytest.fixture
def server(serve, home):
    write_remarks(home, 4)
    return serve(BedrockServer)


@pytest.mark.parametrize(
    ("model_id", "is_new"),
    [
        ("anthropic.claude-3-haiku-20240307-v1:0", False),
        ("us.anthropic.claude-3-7-sonnet-20250219-v1:0", False),
        ("anthropic.claude-sonnet-4-20250514-v1:0", False),
        ("global.anthropic.claude-haiku-4-5-20251001-v1:0", False),
        ("anthropic.claude-opus-4-7", True),
        ("anthropic.claude-sonnet-5", True),
        ("arn:aws:bedrock:us-east-1:1:application-inference-profile/abc", True),
    ],
)
def test_the_api_version_follows_the_model(model_id, is_new):
    assert choose_anthropic_version(model_id) == ("2026-10-21" if is_new else "bedrock-2023-05-31")


def test_the_user_can_set_the_api_version(home, server):
    configure(home, bedrock={"region": "us-east-1", "anthropicVersion": "bedrock-2023-05-31"})
    with pytest.raises(errors.ConfigError, match="Invalid API version"):
        ask(home)


def test_a_profile_gives_the_keys_and_the_region(home, server, tmp_path):
    profile = "[profile work]\nregion=eu-west-1\naws_access_key_id=of-work\naws_secret_access_key=s\n"
    (tmp_path / "aws-config").write_text(profile, encoding="utf-8")
    configure(home, bedrock={"profile": "work", "modelId": "global.anthropic.claude-haiku-4-5-20251001-v1:0"})
    server.key = "of-work"
    assert ask(home).enriched == 4
    assert "/eu-west-1/" in server.requests[0][1]["authorization"]


def test_the_region_may_come_from_the_environment(home, server, monkeypatch):
    configure(home, bedrock={})
    with pytest.raises(errors.ConfigError, match="region"):
        ask(home)
    monkeypatch.setenv("AWS_REGION", "ap-southeast-1")
    assert ask(home).enriched == 4


@pytest.mark.parametrize("takes_effort", [True, False])
@pytest.mark.parametrize("model_id", [ARN, *(f"global.anthropic.{name}" for name in STRICT_MODELS)])
def test_a_model_that_refuses_a_forced_tool_and_disabled_thinking_answers(
    home, server, model_id, takes_effort
):
    configure(
        home,
        bedrock={"region": "us-east-1", "modelId": model_id, "anthropicVersion": "2026-10-21"},
        concurrency=1,
    )
    server.takes_effort = takes_effort
    assert (ask(home).enriched, len(server.asked)) == (4, 4)
    assert len(server.requests) <= 7


@pytest.mark.parametrize(
    ("model_id", "usd"),
    [
        ("global.anthropic.claude-haiku-5-5", (0.1, 0.5)),
        ("eu.anthropic.claude-haiku-5-5", (0.11, 0.55)),
        ("us.anthropic.claude-haiku-4-5-20251001-v1:0", (1.1, 5.5)),
        ("anthropic.claude-opus-5-5", (4.4, 22)),
        ("arn:aws:bedrock:eu-west-1:1:inference-profile/eu.anthropic.claude-sonnet-5-5", (2.2, 11)),
        ("claude-haiku-4-5-20251001", (1, 5)),
        ("us-gov.anthropic.claude-haiku-5-5", None),
        (ARN, None),
    ],
)
def test_a_profile_that_keeps_to_one_area_costs_a_tenth_more(model_id, usd):
    price = find_list_price(model_id)
    assert (price and (price.input, price.output)) == usd


def test_a_profile_of_aws_login_is_used_and_a_lost_session_says_to_sign_in(
    home, server, tmp_path, monkeypatch
):
    session = "arn:aws:iam::123456789012:user/ann"
    (tmp_path / "aws-config").write_text(
        f"[profile work]\nregion=eu-west-1\nlogin_session={session}\n", encoding="utf-8"
    )
    monkeypatch.setenv("AWS_LOGIN_CACHE_DIRECTORY", str(tmp_path))
    monkeypatch.setenv("AWS_ENDPOINT_URL", server.url)
    configure(home, bedrock={"profile": "work", "modelId": "eu.anthropic.claude-haiku-5-5"})
    with pytest.raises(errors.AuthenticationError) as raised:
        ask(home)
    assert "aws login" in raised.value.suggestion

    server.key = "of-the-login"
    keys = {"accessKeyId": server.key, "secretAccessKey": "s", "sessionToken": "t", "accountId": "1"}
    keys["expiresAt"] = f"{datetime.now(UTC) + timedelta(hours=1):%Y-%m-%dT%H:%M:%SZ}"
    token = {"accessToken": keys, "refreshToken": "r", "dpopKey": "k", "clientId": "c"}
    (tmp_path / f"{sha256(session.encode()).hexdigest()}.json").write_text(
        json.dumps(token), encoding="utf-8"
    )
    assert ask(home, max_cost=1).cost_usd == pytest.approx(4 * (100 * 0.11 + 50 * 0.55) / 1e6)


def test_an_unknown_profile_is_named(home, server):
    configure(home, bedrock={"region": "us-east-1", "profile": "wrok"})
    with pytest.raises(errors.ConfigError, match="wrok"):
        ask(home)


@pytest.mark.parametrize("unset", [["AWS_SECRET_ACCESS_KEY"], ["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]])
def test_missing_credentials_are_reported_before_any_call(home, server, monkeypatch, unset):
    for name in unset:
        monkeypatch.delenv(name)
    with pytest.raises(errors.MissingCredentialError):
        ask(home)
    assert isinstance(check_backend(home, TASK).problem, errors.MissingCredentialError)


@pytest.mark.parametrize(
    "fault",
    [
        Error(400, code="ServiceQuotaExceededException"),
        Error(408),
        Error(424),
        Error(429, code="ModelNotReadyException"),
    ],
)
def test_bedrocks_own_transient_faults_are_retried(home, server, fault):
    server.inject = lambda _, number: fault if number == 1 else None
    assert (ask(home).enriched, len(server.asked)) == (4, 5)


def test_an_invalid_model_identifier_is_not_found(home, server):
    server.inject = lambda *_: Error(400, "The provided model identifier is invalid.")
    with pytest.raises(errors.RemoteNotFoundError):
        ask(home)
