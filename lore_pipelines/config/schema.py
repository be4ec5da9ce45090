"""The top level of `config.json` and its small sections, and the functions that load and update it."""

from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import date
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic.alias_generators import to_camel
from pydantic_core import ErrorDetails

from lore_pipelines.config.base import Section
from lore_pipelines.config.cluster import ClusterConfig
from lore_pipelines.config.coverage import CoverageConfig
from lore_pipelines.config.enrichment import EnrichmentConfig
from lore_pipelines.config.file import read_config_json, write_config_json
from lore_pipelines.config.tracker import TrackerConfig
from lore_pipelines.config.triage import TriageConfig
from lore_pipelines.errors import ConfigError, StorageError, UsageError
from lore_pipelines.text.dates import parse_possible_dates
from lore_pipelines.text.reasons import CLAUSES, Wording, join, phrase

_AT = Wording(None, "{where}: {problem}")


def _normalise_address(text: str) -> str:
    address = text.strip().lower()
    if address.count("@") != 1 or any(mark in address for mark in " <>,;"):
        raise ValueError(phrase('"{text}" is not a mail address such as name@example.com', text=text))
    return address


def _parse_day(value: object) -> object:
    if value is None or isinstance(value, date):
        return value
    days = set(parse_possible_dates(str(value)).values())
    if not days:
        raise ValueError(phrase('"{text}" is not a date: write it as "2026-03-31"', text=str(value)))
    if len(days) > 1:
        raise ValueError(phrase('"{text}" is ambiguous: write it as "2026-03-31"', text=str(value)))
    return days.pop()


def check_webhook_url(text: str) -> str:
    """Returns the URL, or raises `ValueError`. The error does not repeat the URL, which may be a secret."""
    url = urlsplit(text.strip())
    if url.scheme not in ("http", "https") or not url.hostname:
        raise ValueError("must be an address that starts with http:// or https://")
    return url.geturl()


def _refuse_password(url: str) -> str:
    if urlsplit(url).password is not None:
        raise ValueError("must hold no password; put the whole address in LORE_WEBHOOK_URL")
    return url


_Webhook = Annotated[str, AfterValidator(check_webhook_url), AfterValidator(_refuse_password)]


class MailConfig(Section):
    addresses: tuple[Annotated[str, AfterValidator(_normalise_address)], ...] = ()
    """The user's own mail addresses."""
    active_since: Annotated[date | None, BeforeValidator(_parse_day)] = None
    """Mail from before this day can be searched, but adds nothing to the review queue."""


class AutomationConfig(Section):
    poll_minutes: float = Field(10, ge=1, allow_inf_nan=False)
    """The time between two polls of the same mail or tracker server."""
    daily_budget_usd: float = Field(1, ge=0, allow_inf_nan=False)
    """The daily budget for hosted models. Commands count towards it, but only the sensor stops at it."""
    history_days: float = Field(30, gt=0, le=36_500, allow_inf_nan=False)
    """Dagster's runs and superseded events are deleted once they are older than this."""
    history_runs: int = Field(200, ge=1)
    """The number of finished runs that Dagster keeps at most."""
    webhook_url: _Webhook | None = None
    """Where failed runs are posted. An address that is itself a secret belongs in the environment."""
    webhook_url_env: str = Field("LORE_WEBHOOK_URL", pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The environment variable with the webhook's address. If it is set, it is used before `webhook_url`."""


class Config(Section):
    enrichment: EnrichmentConfig = EnrichmentConfig()
    mail: MailConfig = MailConfig()
    tracker: TrackerConfig = TrackerConfig()
    triage: TriageConfig = TriageConfig()
    coverage: CoverageConfig = CoverageConfig()
    automation: AutomationConfig = AutomationConfig()
    cluster: ClusterConfig | None = None


def load_config(path: Path) -> Config:
    return _validate(path, read_config_json(path))


def update_config(
    path: Path, section: str, choose_changes: Callable[[Config], Mapping[str, object]]
) -> Config:
    """Changes some settings of one section, by their names in Python, and leaves all others as written.

    `choose_changes` gets the file's present settings while no other writer can change them. Nothing is
    written unless the result is valid.
    """
    from filelock import FileLock

    # If the file is a link into a folder of dotfiles, it stays one.
    target = path.resolve()
    try:
        with FileLock(target.with_name(f".{target.name}.lock")):
            settings = read_config_json(path)
            before = _validate(path, settings)
            changes = choose_changes(before)
            kept = {
                key: value
                for key, value in settings.get(section, {}).items()
                if key not in changes or key == to_camel(key)
            }
            settings[section] = kept | {to_camel(name): value for name, value in changes.items()}
            if (after := _validate(path, settings)) != before:
                write_config_json(target, settings)
    except OSError as error:
        raise StorageError(
            phrase("{path} cannot be written: {cause}", path=str(path), cause=str(error.strerror)),
            phrase("Check free space and permissions."),
        ) from error
    return after


def add_addresses(path: Path, addresses: Sequence[str]) -> list[str]:
    """Adds to the user's own addresses and returns all of them. Other settings are left as they are."""
    try:
        added = list(map(_normalise_address, addresses))
    except ValueError as error:
        raise UsageError(str(error), "Give each address with its own --address.") from error
    return change_addresses(path, added) if added else list(load_config(path).mail.addresses)


def change_addresses(path: Path, added: Sequence[str], removed: Collection[str] = ()) -> list[str]:
    def combine(config: Config) -> dict[str, object]:
        kept = (address for address in config.mail.addresses if address not in removed)
        return {"addresses": list(dict.fromkeys([*kept, *added]))}

    return list(update_config(path, "mail", combine).mail.addresses)


def _validate(path: Path, settings: Mapping[str, object]) -> Config:
    try:
        return Config.model_validate(settings)
    except ValidationError as error:
        # The cause is not chained: pydantic's message repeats the value, which may be a pasted API key.
        raise ConfigError(
            _AT(where=str(path), problem=join(map(_describe, error.errors()), CLAUSES)),
            phrase("docs/configuration.md lists every setting. Keys and passwords go in the environment."),
        ) from None


def _describe(problem: ErrorDetails) -> str:
    where = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return phrase("{name} is not a setting", name=where)
    if problem["type"] == "value_error":
        return _AT(where=where, problem=problem["ctx"]["error"].args[0])
    return _AT(where=where, problem=problem["msg"])
