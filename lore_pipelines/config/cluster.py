"""The `cluster` section: the servers that several machines share."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, model_validator

from lore_pipelines.config.base import Section


def _require_url(example: str, *other_schemes: str, secret: str) -> AfterValidator:
    """Returns a validator for an address like `example`, whose password belongs in the variable `secret`."""

    def check(text: str) -> str:
        url = urlsplit(text.strip())
        if url.scheme not in (urlsplit(example).scheme, *other_schemes) or not url.hostname or url.port == 0:
            raise ValueError(f"must be an address such as {example}")
        if url.password is not None or "password=" in url.query:
            raise ValueError(f"must hold no password; that goes in {secret}")
        return url.geturl().rstrip("/")

    return AfterValidator(check)


_AWS_SECRET = "AWS_SECRET_ACCESS_KEY"
_Database = Annotated[str, _require_url("postgresql://lore@db.example.com/lore", secret="PGPASSWORD")]
_Bucket = Annotated[str, _require_url("s3://bucket/folder", secret=_AWS_SECRET)]
_Endpoint = Annotated[str, _require_url("https://s3.example.com", "http", secret=_AWS_SECRET)]
_Broker = Annotated[str, _require_url("redis://queue.example.com/0", "rediss", secret="LORE_REDIS_PASSWORD")]


class ClusterConfig(Section):
    """The addresses of shared servers. Any store that is left out stays in the home folder."""

    ledger: _Database | None = None
    storage: _Bucket | None = None
    """The S3 bucket that holds `files/` and `lake/`."""
    s3_endpoint: _Endpoint | None = None
    """The address of an S3-compatible store, if it is not Amazon's."""
    s3_region: str = "us-east-1"
    dagster: _Database | None = None
    broker: _Broker | None = None
    """The Redis queue through which workers execute the steps of Dagster's runs."""

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        if self.broker and not (self.ledger and self.storage and self.dagster):
            raise ValueError("a broker needs ledger, storage and dagster too, as workers share no disk")
        if self.ledger and self.ledger == self.dagster:
            raise ValueError("ledger and dagster must be two databases, as each has its own migrations")
        return self
