import pytest

from lore_pipelines import errors
from lore_pipelines.llm.backends.bedrock import choose_anthropic_version
from lore_pipelines.llm.backends.selection import check_backend
from tests.llm.hosted import ask, configure
from tests.llm.remarks import TASK, write_remarks
from tests.llm.servers.base import Error
from tests.llm.servers.bedrock import BedrockServer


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
