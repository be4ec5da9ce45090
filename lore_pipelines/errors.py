"""The errors that a user can act on. Each class has a stable code for JSON, and an exit status."""

from typing import ClassVar

_LONGEST_LINE = 50_000


class LoreError(Exception):
    """An error whose `message` says what is wrong and where, and whose `suggestion` says what to do."""

    code: ClassVar[str] = "internal"
    exit_code: ClassVar[int] = 1

    def __init__(self, message: str, suggestion: str = "") -> None:
        if len(message) > _LONGEST_LINE and "\n" not in message:
            # It quotes a value of any length, such as a code that was not found.
            message = f"{message[:200]} … {message[-200:]}"
        super().__init__(message)
        self.message = message
        self.suggestion = suggestion


class UsageError(LoreError):
    """The request itself is wrong, such as an unknown option or an impossible value."""

    code, exit_code = "usage", 2


class ConflictError(LoreError):
    """The request is well formed, but the current state of the record does not allow it."""

    code, exit_code = "conflict", 2


class ForbiddenError(LoreError):
    """The web server was not started in a way that allows the request."""

    code, exit_code = "forbidden", 2


class ConfigError(LoreError):
    code, exit_code = "bad_config", 3


class InputError(LoreError):
    """A user's file or folder cannot be read in the format that it should have."""

    code, exit_code = "bad_input", 3


class MissingCredentialError(LoreError):
    code, exit_code = "credential_not_set", 4


class AuthenticationError(LoreError):
    code, exit_code = "authentication_failed", 5


class RemoteNotFoundError(LoreError):
    code, exit_code = "remote_not_found", 6


class RateLimitedError(LoreError):
    code, exit_code = "rate_limited", 7


class NetworkError(LoreError):
    code, exit_code = "network", 8


class StorageError(LoreError):
    code, exit_code = "storage", 9


class DamageError(StorageError):
    """Derived data is damaged. The code that raises this must first mark the data for the next sync."""

    def __init__(self, message: str) -> None:
        super().__init__(message, "Nothing is lost: `lore sync` makes it again.")


class NotFoundError(LoreError):
    code, exit_code = "not_found", 17


class AmbiguousError(LoreError):
    code, exit_code = "ambiguous", 18


class CheckFailedError(LoreError):
    code, exit_code = "check_failed", 19


def make_format_error(store: str, found: object, known: object) -> StorageError:
    return StorageError(
        f"{store} was written by a newer Lore: it has format {found}, and this Lore reads up to {known}",
        "Nothing was changed. To use it, upgrade Lore.",
    )
