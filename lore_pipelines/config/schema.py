"""The top level of `config.json` and its small sections, and the functions that load and update it."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError
from pydantic_core import ErrorDetails

from lore_pipelines.config.base import Section
from lore_pipelines.config.cluster import ClusterConfig
from lore_pipelines.config.coverage import CoverageConfig
from lore_pipelines.config.enrichment import EnrichmentConfig
from lore_pipelines.config.file import read_config_json, write_config_json
from lore_pipelines.config.triage import TriageConfig
from lore_pipelines.errors import ConfigError, UsageError
from lore_pipelines.text.dates import parse_possible_dates


def _normalise_address(text: str) -> str:
    address = text.strip().lower()
    if address.count("@") != 1 or any(mark in address for mark in " <>,;"):
        raise ValueError(f'"{text}" is not a mail address such as name@example.com')
    return address


def _parse_day(value: object) -> object:
    if value is None or isinstance(value, date):
        return value
    days = set(parse_possible_dates(str(value)).values())
    if len(days) != 1:
        raise ValueError(f'"{value}" is {"ambiguous" if days else "not a date"}: write it as "2026-03-31"')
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
    triage: TriageConfig = TriageConfig()
    coverage: CoverageConfig = CoverageConfig()
    automation: AutomationConfig = AutomationConfig()
    cluster: ClusterConfig | None = None


def load_config(path: Path) -> Config:
    try:
        return Config.model_validate(read_config_json(path))
    except ValidationError as error:
        # The cause is not chained: pydantic's message repeats the value, which may be a pasted API key.
        raise ConfigError(
            f"{path}: {'; '.join(map(_describe, error.errors()))}",
            "docs/configuration.md lists every setting. Keys and passwords go in the environment.",
        ) from None


def add_addresses(path: Path, addresses: Sequence[str]) -> list[str]:
    """Adds to the user's own addresses and returns all of them. Other settings are left as they are."""
    known = list(load_config(path).mail.addresses)
    try:
        combined = list(dict.fromkeys([*known, *map(_normalise_address, addresses)]))
    except ValueError as error:
        raise UsageError(str(error), "Give each address with its own --address.") from error
    if combined != known:
        settings = read_config_json(path)
        write_config_json(path, {**settings, "mail": {**settings.get("mail", {}), "addresses": combined}})
    return combined


def _describe(problem: ErrorDetails) -> str:
    where = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        return f"{where} is not a setting"
    return f"{where}: {problem['msg'].removeprefix('Value error, ')}"
