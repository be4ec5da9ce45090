"""Asks GitHub's GraphQL API about one repository. Whatever goes wrong with it, the REST API still works."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from lore_pipelines import errors
from lore_pipelines.text.sentences import shorten
from lore_pipelines.tracker.payloads.fields import Json
from lore_pipelines.tracker.remote.client import OVERLOADED, Client, LimitError, ServerError

_NEWER_FIELDS = {"closedAt": "", "stateReason": "", "fullDatabaseId": "databaseId"}
"""The fields that an older Enterprise Server lacks, with what is asked for instead."""


class QueryError(Exception):
    """One query failed, and a smaller one may work."""


class UnavailableError(Exception):
    """No query will work during this sync."""


@dataclass(frozen=True)
class Answer:
    data: Json
    errors: list[Json]
    """A field that failed is null in `data`, or else its nearest parent that may be null is."""

    @property
    def reason(self) -> str:
        said = next((each["message"] for each in self.errors if each.get("message")), "The answer lacks it")
        return shorten(str(said), 200)


def read_fragments(name: str) -> str:
    return Path(__file__).with_name(f"{name}.graphql").read_text(encoding="utf-8")


def dig(value: object, *keys: str) -> Any:
    """Returns a nested value, or None if any level is null or missing."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def list_nodes(connection: object) -> list[Json] | None:
    """Returns the nodes of one page of a connection, or None if any of them failed."""
    nodes = dig(connection, "nodes")
    return nodes if isinstance(nodes, list) and all(isinstance(each, dict) for each in nodes) else None


def find_next(connection: object) -> str | None:
    has_more = dig(connection, "pageInfo", "hasNextPage")
    return str(dig(connection, "pageInfo", "endCursor")) if has_more else None


class GraphQL:
    def __init__(self, client: Client) -> None:
        self._client = client
        root, _, project = client.api.rpartition("/repos/")
        self._url = f"{root.removesuffix('/v3')}/graphql"
        self._owner, _, self._name = project.partition("/")
        self._refusal = ""
        self._lacking: set[str] = set()
        self.limit: LimitError | None = None
        """Set once GraphQL's rate limit is used up. It is not that of the REST API."""

    def ask_repository(self, fields: str, fragments: str, types: str = "", **variables: object) -> Answer:
        """Asks for some fields of the repository. `types` declares the `variables`."""
        head = ", ".join(filter(None, ["$owner: String!, $name: String!", types]))
        query = f"query({head}) {{ repository(owner: $owner, name: $name) {{ {fields} }} }}\n{fragments}"
        return self.ask(query, "repository", owner=self._owner, name=self._name, **variables)

    def ask(self, query: str, root: str, **variables: object) -> Answer:
        """Returns what the answer has under `root`."""
        if self._refusal:
            raise UnavailableError(self._refusal)
        for name in self._lacking:
            query = query.replace(name, _NEWER_FIELDS[name])
        try:
            body = self._client.post(self._url, {"query": query, "variables": variables})
        except errors.LoreError as error:
            # A query that takes too long gets one of these statuses, or no answer.
            is_overloaded = isinstance(error, ServerError) and error.status in OVERLOADED
            if is_overloaded or type(error) is errors.NetworkError:
                raise QueryError(error.message) from None
            # Without a token, GitHub reports a limit of no requests, which never resets.
            self.limit = error if isinstance(error, LimitError) and self._client.has_token else None
            self._refusal = error.message
            raise UnavailableError(self._refusal) from None
        listed = body.get("errors") if isinstance(body.get("errors"), list) else []
        answer = Answer(dig(body, "data", root), [each for each in listed or () if isinstance(each, dict)])
        if isinstance(answer.data, dict):
            return answer
        if lacking := {name for name in _NEWER_FIELDS if f"'{name}'" in str(answer.errors)} - self._lacking:
            self._lacking |= lacking
            return self.ask(query, root, **variables)
        raise QueryError(answer.reason)
