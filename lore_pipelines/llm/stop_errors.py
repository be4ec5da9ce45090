"""Words the error that a user sees when a service's fault stops a run."""

from lore_pipelines.errors import (
    AuthenticationError,
    ConfigError,
    LoreError,
    NetworkError,
    RateLimitedError,
    RemoteNotFoundError,
)
from lore_pipelines.llm.backend import BackendInfo, Fault, FaultKind

_CREDENTIALS = {
    "anthropic": "ANTHROPIC_API_KEY",
    "bedrock": "the AWS credentials and their access to this model",
    "openai": "the key in OPENAI_API_KEY, or in the variable that enrichment.openai.apiKeyEnv names",
}
_KEPT = "Finished answers are kept."


def explain_stop(fault: Fault, info: BackendInfo) -> LoreError:
    who, why = f"{info.provider} ({info.model_id})", fault.reason
    warnings = "".join(f"{warning} " for warning in info.warnings)
    match fault.kind:
        case FaultKind.DENIED:
            check = f"Check {_CREDENTIALS.get(info.provider, 'the credentials')}, and the account's billing."
            return AuthenticationError(f"{who} refused access: {why}", f"{warnings}{check} {_KEPT}")
        case FaultKind.NOT_FOUND:
            return RemoteNotFoundError(
                f"{who} was not found: {why}", warnings or "Check the model's ID and the service's address."
            )
        case FaultKind.EXHAUSTED:
            return RateLimitedError(
                f"{who} has reached the account's limit: {why}", f"Raise it, or wait until it resets. {_KEPT}"
            )
        case FaultKind.THROTTLED:
            when = f"in {fault.retry_after:,.0f} s" if (fault.retry_after or 0) > 1 else "later"
            return RateLimitedError(
                f"{who} keeps throttling: {why}",
                f"Run again {when}, or lower enrichment.concurrency. {_KEPT}",
            )
        case FaultKind.REJECTED | FaultKind.INVALID:
            return ConfigError(
                f"{who} rejects every request: {why}", warnings or "Check the settings in docs/models.md."
            )
        case _:
            return NetworkError(
                f"{who} gives no answer: {why}", f"Check the network and the service, then run again. {_KEPT}"
            )
