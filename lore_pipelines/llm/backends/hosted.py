"""The backend for all hosted services: it builds a prompt, sends it with a client, and parses the reply."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, Protocol

from lore_pipelines.errors import MissingCredentialError
from lore_pipelines.llm.backend import BackendInfo, Estimate, Fault, FaultKind, Reply
from lore_pipelines.llm.backends.prompt import Completion, JsonSchema, Prompt, estimate_tokens, parse_answer
from lore_pipelines.llm.task import In, InvalidAnswerError, Out, Task


class Client(Protocol):
    def complete(self, prompt: Prompt) -> Completion | Fault:
        """Makes one request, without retries. A fault's reason must not contain a secret."""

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
