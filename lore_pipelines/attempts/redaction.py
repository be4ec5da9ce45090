"""Removes secrets from the text of an error, before it is stored or posted."""

import os
import re
from contextlib import suppress
from urllib.parse import quote

from lore_pipelines.errors import ConfigError
from lore_pipelines.home import Home
from lore_pipelines.sources import list_sources

_SHORTEST_SECRET = 4
_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASS|CREDENTIAL|WEBHOOK", re.IGNORECASE)
_CREDENTIAL = re.compile(r"(?<=://)[^/\s:]*+:[^/\s]*(?=@)|(?<=Bearer )[\w.~+/=-]{8,}")
_HIDDEN = "[hidden]"


def hide_secrets(home: Home, text: str) -> str:
    """Lore's own errors quote no secret, but a library's or a server's words may."""
    names = {source.secret_env for source in list_sources(home)}
    # `lore doctor` checks the sources even if the configuration is broken.
    with suppress(ConfigError):
        names |= {home.config.automation.webhook_url_env, home.config.enrichment.openai.api_key_env}
    values = {
        value.strip() for name, value in os.environ.items() if name in names or _SECRET_NAME.search(name)
    }
    for secret in sorted(values, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, _HIDDEN).replace(quote(secret, safe=""), _HIDDEN)
    return _CREDENTIAL.sub(_HIDDEN, text)
