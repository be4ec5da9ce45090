"""The client for Claude on Amazon Bedrock. It calls `InvokeModel`, and passes the schema as a tool."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING

from lore_pipelines.config.enrichment import BedrockConfig
from lore_pipelines.errors import AuthenticationError, ConfigError, MissingCredentialError
from lore_pipelines.llm.backend import Fault, FaultKind
from lore_pipelines.llm.backends import claude
from lore_pipelines.llm.backends.faults import explain_status, redact
from lore_pipelines.llm.backends.hosted import Completion, Prompt

if TYPE_CHECKING:
    import boto3
    from botocore.exceptions import ClientError

_BEARER = "AWS_BEARER_TOKEN_BEDROCK"
_CREDENTIAL_VARIABLES = (
    "AWS_SECRET_ACCESS_KEY",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
    _BEARER,
)
_PROFILE_KEYS = (
    "aws_access_key_id",
    "role_arn",
    "credential_process",
    "sso_session",
    "sso_start_url",
    "login_session",
)
_WHERE_CREDENTIALS_GO = (
    "Set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or name a profile in enrichment.bedrock.profile."
)
_KINDS = {
    "ServiceQuotaExceededException": FaultKind.THROTTLED,
    "ThrottlingException": FaultKind.THROTTLED,
    "ExpiredTokenException": FaultKind.DENIED,
    "IncompleteSignatureException": FaultKind.DENIED,
    "UnrecognizedClientException": FaultKind.DENIED,
}
_USE_THE_TOOL = "Give your answer only by calling the tool `answer`, once."
_NO_SUCH_MODEL = re.compile(r"model identifier is invalid|on-demand throughput", re.IGNORECASE)


def choose_anthropic_version(model_id: str) -> str:
    """Returns the API version, which changed with Claude 4.7. An ID without a model name counts as new."""
    named = claude.parse_model_id(model_id)
    is_old = named and named[1] < (4, 7)
    return "bedrock-2023-05-31" if is_old else "2026-10-21"


@dataclass(frozen=True)
class BedrockService:
    config: BedrockConfig
    timeout: float
    concurrency: int

    def check(self) -> None:
        import botocore.session

        name = self._start_session().profile_name
        profile = botocore.session.Session().full_config["profiles"].get(name, {})
        if not (any(map(os.environ.get, _CREDENTIAL_VARIABLES)) or profile.keys() & _PROFILE_KEYS):
            raise MissingCredentialError(
                "No AWS credentials are in the environment or the profile",
                f"{_WHERE_CREDENTIALS_GO} An instance role serves too, but cannot be checked offline.",
            )

    def open(self) -> BedrockClient:
        from botocore.exceptions import BotoCoreError, ClientError, PartialCredentialsError

        session, bearer = self._start_session(), os.environ.get(_BEARER)
        try:
            found = None if bearer else session.get_credentials()
            frozen = found and found.get_frozen_credentials()
        except PartialCredentialsError as error:
            raise MissingCredentialError(str(error), _WHERE_CREDENTIALS_GO) from error
        except (BotoCoreError, ClientError) as error:
            raise AuthenticationError(
                f"AWS gave no credentials: {error}", "Sign in again, with `aws login` or `aws sso login`."
            ) from error
        secrets = [frozen.access_key, frozen.secret_key, frozen.token] if frozen else [bearer]
        if not any(secrets):
            raise MissingCredentialError("No AWS credentials were found", _WHERE_CREDENTIALS_GO)
        return BedrockClient(self, session, [secret for secret in secrets if secret])

    def _start_session(self) -> boto3.Session:
        import boto3
        from botocore.exceptions import BotoCoreError

        # Naming the default profile would switch off the environment's keys, and fail without ~/.aws.
        profile = None if self.config.profile == "default" else self.config.profile
        region = self.config.region or os.environ.get("AWS_REGION") or None
        try:
            session = boto3.Session(profile_name=profile, region_name=region)
        except BotoCoreError as error:
            raise ConfigError(str(error), "Check enrichment.bedrock.profile and ~/.aws/config.") from error
        if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", session.region_name or ""):
            raise ConfigError(
                "Bedrock needs a region such as us-east-1", "Set enrichment.bedrock.region, or AWS_REGION."
            )
        return session


class BedrockClient:
    def __init__(self, service: BedrockService, session: boto3.Session, secrets: list[str]) -> None:
        from botocore.config import Config

        self._config, self._secrets = service.config, secrets
        model_id, disable_thinking = service.config.model_id, service.config.disable_thinking
        self._dialect = claude.choose_dialect(model_id, disable_thinking=disable_thinking)
        # The runner handles retries. The default connection pool would allow only ten calls at once.
        limits = Config(
            retries={"total_max_attempts": 1},
            max_pool_connections=service.concurrency,
            read_timeout=service.timeout,
            connect_timeout=min(service.timeout, 10),
        )
        self._runtime = session.client("bedrock-runtime", config=limits)

    def close(self) -> None:
        self._runtime.close()

    def complete(self, prompt: Prompt) -> Completion | Fault:
        outcome, dialect = claude.negotiate(self._dialect, partial(self._invoke, prompt))
        if isinstance(outcome, Completion):
            self._dialect = dialect
        return outcome

    def _invoke(self, prompt: Prompt, dialect: claude.Dialect) -> Completion | Fault:
        from botocore import exceptions

        try:
            response = self._runtime.invoke_model(
                modelId=self._config.model_id,
                contentType="application/json",
                accept="application/json",
                body=self._build_request(prompt, dialect),
            )
            return claude.read_message(response["body"].read())
        except exceptions.ClientError as error:
            return self._explain(error)
        except (
            exceptions.TokenRetrievalError,
            exceptions.SSOError,
            exceptions.LoginError,
            exceptions.CredentialRetrievalError,
        ) as error:
            return Fault(FaultKind.DENIED, redact(str(error), self._secrets))
        except exceptions.BotoCoreError as error:
            kind = FaultKind.UNREACHABLE if isinstance(error, exceptions.ConnectionError) else FaultKind.LOST
            return Fault(kind, redact(str(error), self._secrets))

    def _build_request(self, prompt: Prompt, dialect: claude.Dialect) -> str:
        config = self._config
        body = {
            **claude.build_message(prompt, dialect),
            "anthropic_version": config.anthropic_version or choose_anthropic_version(config.model_id),
            "tools": [
                {"name": "answer", "description": "Records the answer.", "input_schema": prompt.schema}
            ],
            "tool_choice": {"type": "tool", "name": "answer"},
        }
        if not dialect.forces_tool:
            body |= {"tool_choice": {"type": "auto"}, "system": f"{prompt.instructions}\n\n{_USE_THE_TOOL}"}
        return json.dumps(body, ensure_ascii=False)

    def _explain(self, error: ClientError) -> Fault:
        details, metadata = error.response.get("Error", {}), error.response["ResponseMetadata"]
        code, message = details.get("Code", ""), details.get("Message", "")
        fault = explain_status(
            metadata["HTTPStatusCode"], f"{code}: {message}", metadata["HTTPHeaders"], self._secrets
        )
        kind = FaultKind.NOT_FOUND if _NO_SUCH_MODEL.search(message) else _KINDS.get(code, fault.kind)
        return replace(fault, kind=kind)
