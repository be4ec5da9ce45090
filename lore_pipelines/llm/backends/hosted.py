"""The backend for all hosted services: it builds a prompt, sends it with a client, and parses the reply."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic, Protocol

from pydantic import ValidationError

from lore_pipelines.errors import MissingCredentialError
from lore_pipelines.llm.backend import BackendInfo, Estimate, Fault, FaultKind, Reply, Usage
from lore_pipelines.llm.task import In, InvalidAnswerError, Out, Task
from lore_pipelines.text.characters import mend

JsonSchema = dict[str, Any]

_FRAMING_TOKENS = 600
"""An upper bound on the tokens that a provider adds to a prompt to ask for a tool or a schema."""
_WRAPPING = re.compile(
    r"(?:<think>.*?</think>)?\s*(?:```(?:json)?(.*)```|(.*))\s*", re.DOTALL | re.IGNORECASE
)


@dataclass(frozen=True)
class Prompt:
    instructions: str
    """The system prompt, which is the same for every item of a task."""
    text: str
    """The item, to be sent as the user's message."""
    schema: JsonSchema
    """The JSON Schema that the answer must follow."""
    max_tokens: int
    """The most tokens that the answer may have. Budgets rely on this limit."""


@dataclass(frozen=True)
class Completion:
    text: str
    """The answer as JSON, which Lore parses and checks."""
    usage: Usage
    """The tokens that were billed, from which Lore computes the cost."""


def estimate_tokens(prompt: Prompt) -> Estimate:
    """Estimates tokens from bytes. A token is at least one byte of an item, or two of Lore's prompt."""
    own, item = (prompt.instructions + json.dumps(prompt.schema)).encode(), prompt.text.encode()
    most = len(own) // 2 + len(item) + _FRAMING_TOKENS
    return Estimate(
        likely=Usage((len(own) + len(item)) * 2 // 7, max(prompt.max_tokens // 5, 1)),
        at_most=Usage(most, prompt.max_tokens, cache_write=most - len(item)),
    )


def load_json(text: str | bytes) -> Any:
    """Parses JSON or raises `ValueError`. Half an emoji, which pydantic's parser refuses, becomes U+FFFD."""
    try:
        return mend(json.loads(text))
    except RecursionError:
        raise ValueError("nested too deeply") from None


def parse_answer(text: str, answer_type: type[Out], schema: JsonSchema) -> Out:
    """Parses an answer, allowing a code fence, a leading `<think>` block and enum values in any case.

    No error message quotes the text, which may be private.
    """
    wrapped = _WRAPPING.fullmatch(text.strip())
    text = wrapped[1] or wrapped[2] or "" if wrapped else text
    if not text.strip():
        raise InvalidAnswerError("the answer is empty")
    try:
        value = load_json(text)
    except ValueError:
        raise InvalidAnswerError("the answer is not JSON") from None
    try:
        return answer_type.model_validate(_match_enums(value, schema, schema.get("$defs", {})))
    except ValidationError as error:
        problem = error.errors()[0]
        path = problem["loc"][:-1] if problem["type"] == "extra_forbidden" else problem["loc"]
        where = ".".join(map(str, path))
        raise InvalidAnswerError(f"the answer is malformed: {where or 'all'}: {problem['msg']}") from None


def _match_enums(value: Any, schema: JsonSchema, definitions: dict[str, JsonSchema]) -> Any:
    if "$ref" in schema:
        schema = definitions[schema["$ref"].rpartition("/")[2]]
    for alternative in schema.get("anyOf", ()):
        value = _match_enums(value, alternative, definitions)
    if isinstance(value, str):
        return next((name for name in schema.get("enum", ()) if str(name).lower() == value.lower()), value)
    if isinstance(value, list) and "items" in schema:
        return [_match_enums(each, schema["items"], definitions) for each in value]
    if isinstance(value, dict) and (fields := schema.get("properties")):
        return {name: _match_enums(each, fields.get(name, {}), definitions) for name, each in value.items()}
    return value


class Client(Protocol):
    def complete(self, prompt: Prompt) -> Completion | Fault:
        """Makes one request, without retries, on one of several threads. A fault must hold no secret."""

    def close(self) -> None: ...


class Service(Protocol):
    def check(self) -> None:
        """Raises if a setting or a credential is missing. Does not use the network."""

    def open(self) -> Client: ...


def read_key(variable: str) -> str:
    """Returns the API key in an environment variable, or an empty string if there is none."""
    key = os.environ.get(variable, "").strip()
    if not re.fullmatch(r"[!-~]*", key):
        # An HTTP library would refuse such a key with an error message that contains the key.
        raise MissingCredentialError(f"{variable} holds characters that no key has", "Set it again.")
    return key


@dataclass(frozen=True)
class HostedBackend(Generic[In, Out]):
    task: Task[In, Out]
    info: BackendInfo
    service: Service
    max_output_tokens: int

    @cached_property
    def _schema(self) -> JsonSchema:
        return self.task.answer_type.model_json_schema()

    def estimate(self, question: In) -> Estimate:
        return estimate_tokens(self.build_prompt(question))

    @contextmanager
    def connect(self) -> Iterator["HostedConnection[In, Out]"]:
        with closing(self.service.open()) as client:
            yield HostedConnection(self, client)

    def build_prompt(self, question: In) -> Prompt:
        text = self.task.render(question).encode(errors="replace").decode()
        return Prompt(self.task.instructions, text, self._schema, self.max_output_tokens)

    def read_reply(self, outcome: Completion | Fault) -> Reply[Out] | Fault:
        if isinstance(outcome, Fault):
            return outcome
        try:
            return Reply(parse_answer(outcome.text, self.task.answer_type, self._schema), outcome.usage)
        except InvalidAnswerError as error:
            return Fault(FaultKind.INVALID, str(error), outcome.usage)


@dataclass(frozen=True)
class HostedConnection(Generic[In, Out]):
    backend: HostedBackend[In, Out]
    client: Client

    def ask(self, question: In) -> Reply[Out] | Fault:
        return self.backend.read_reply(self.client.complete(self.backend.build_prompt(question)))
