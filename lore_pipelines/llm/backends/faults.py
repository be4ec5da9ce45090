"""Turns a service's errors into faults without secrets, and a fault that stops a run into a user's error."""

import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from lore_pipelines import errors
from lore_pipelines.llm.backend import BackendInfo, Fault, FaultKind
from lore_pipelines.text.characters import mend
from lore_pipelines.text.sentences import shorten

TRUNCATED = "the answer was cut off; raise maxOutputTokens under enrichment.tasks"
THOUGHT_TOO_MUCH = "the answer was cut off, because the model spent its tokens on thinking"
REFUSED = "the model refused to answer"
NOT_UNDERSTOOD = Fault(FaultKind.LOST, "the response is not in this API's format")

_KINDS = {
    401: FaultKind.DENIED,
    402: FaultKind.DENIED,
    403: FaultKind.DENIED,
    404: FaultKind.NOT_FOUND,
    405: FaultKind.NOT_FOUND,
    408: FaultKind.LOST,
    409: FaultKind.SERVER,
    413: FaultKind.INVALID,
    424: FaultKind.SERVER,
    429: FaultKind.THROTTLED,
    504: FaultKind.LOST,
    529: FaultKind.THROTTLED,
}
_EXHAUSTED = re.compile(
    r"spend(ing)?.(limit|cap)|usage.limit|insufficient.quota|credit.balance|arrearage", re.IGNORECASE
)
TOO_LONG = re.compile(r"too long|too large|context.(length|size|window)|range of input length", re.IGNORECASE)

_CREDENTIALS = {
    "anthropic": "ANTHROPIC_API_KEY",
    "bedrock": "the AWS credentials and their access to this model",
    "openai": "the key in OPENAI_API_KEY, or in the variable that enrichment.openai.apiKeyEnv names",
}
_KEPT = "Finished answers are kept."


class ThrottledError(errors.RateLimitedError):
    """A limit that clears with time, unlike one on spending. A run that got answers first has not failed."""


def explain_status(status: int, body: str, headers: Mapping[str, str], secrets: Iterable[str]) -> Fault:
    """Returns the fault that an HTTP response stands for, with the secrets removed from its message."""
    if status < 400:
        return Fault(FaultKind.NOT_FOUND, f"HTTP {status}, a redirect, which Lore does not follow")
    kind = _KINDS.get(status, FaultKind.SERVER if status >= 500 else FaultKind.REJECTED)
    retry_after = _read_retry_after(headers.get("retry-after", ""))
    if status in (400, 429) and retry_after is None and _EXHAUSTED.search(body):
        kind = FaultKind.EXHAUSTED
    elif kind is FaultKind.REJECTED and TOO_LONG.search(body):
        kind = FaultKind.INVALID
    message = shorten(redact(mend(_read_message(body)), secrets), 240)
    return Fault(kind, f"HTTP {status}: {message}".removesuffix(": "), retry_after=retry_after)


def explain_transport(error: BaseException, secrets: Iterable[str]) -> Fault:
    """Returns the fault for an error of httpx2, which tells whether the request may have been billed."""
    import httpx2

    was_sent = not isinstance(
        error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError | httpx2.UnsupportedProtocol
    )
    reason = redact(f"{type(error).__name__}: {error}", secrets)
    return Fault(FaultKind.LOST if was_sent else FaultKind.UNREACHABLE, reason)


def redact(text: str, secrets: Iterable[str]) -> str:
    """Removes secrets from an error message, because some services echo a key that they refuse."""
    for secret in filter(None, secrets):
        # A short secret, such as a local server's placeholder, may also occur inside ordinary words.
        text = re.sub(re.escape(secret) if len(secret) > 7 else rf"\b{re.escape(secret)}\b", "[key]", text)
    return text


def explain_stop(fault: Fault, info: BackendInfo) -> errors.LoreError:
    who, why = f"{info.provider} ({info.model_id})", fault.reason
    warnings = "".join(f"{warning} " for warning in info.warnings)
    match fault.kind:
        case FaultKind.DENIED:
            check = f"Check {_CREDENTIALS.get(info.provider, 'the credentials')}, and the account's billing."
            return errors.AuthenticationError(f"{who} refused access: {why}", f"{warnings}{check} {_KEPT}")
        case FaultKind.NOT_FOUND:
            return errors.RemoteNotFoundError(
                f"{who} was not found: {why}", warnings or "Check the model's ID and the service's address."
            )
        case FaultKind.EXHAUSTED:
            return errors.RateLimitedError(
                f"{who} has reached the account's limit: {why}", f"Raise it, or wait until it resets. {_KEPT}"
            )
        case FaultKind.THROTTLED:
            when = f"in {fault.retry_after:,.0f} s" if (fault.retry_after or 0) > 1 else "later"
            return ThrottledError(
                f"{who} keeps throttling: {why}",
                f"Run again {when}, or lower enrichment.concurrency. {_KEPT}",
            )
        case FaultKind.REJECTED | FaultKind.INVALID:
            return errors.ConfigError(
                f"{who} rejects every request: {why}", warnings or "Check the settings in docs/models.md."
            )
        case _:
            return errors.NetworkError(
                f"{who} gives no answer: {why}", f"Check the network and the service, then run again. {_KEPT}"
            )


def _read_message(body: str) -> str:
    with suppress(ValueError):
        found = json.loads(body)
        for name in ("error", "message", "detail"):
            found = found.get(name, found) if isinstance(found, dict) else found
        return str(found)
    return body


def _read_retry_after(header: str) -> float | None:
    if re.fullmatch(r"\d+(\.\d+)?", header.strip()):
        return float(header)
    with suppress(ValueError, TypeError):
        return max(0, (parsedate_to_datetime(header) - datetime.now(UTC)).total_seconds())
    return None
