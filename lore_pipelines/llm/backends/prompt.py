"""Prompts for hosted models: estimating their tokens, and parsing the text that comes back."""

import json
import re
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from lore_pipelines.llm.backend import Estimate
from lore_pipelines.llm.costs import Usage
from lore_pipelines.llm.task import InvalidAnswerError, Out

JsonSchema = dict[str, Any]

_FRAMING_TOKENS = 600
"""An upper bound on the tokens that a provider adds to a prompt to ask for a tool or a schema."""
_WRAPPING = re.compile(
    r"(?:<think>.*?</think>)?\s*(?:```(?:json)?(.*)```|(.*))\s*", re.DOTALL | re.IGNORECASE
)


@dataclass(frozen=True)
class Prompt:
    instructions: str
    text: str
    schema: JsonSchema
    max_tokens: int


@dataclass(frozen=True)
class Completion:
    text: str
    usage: Usage


def estimate_tokens(prompt: Prompt) -> Estimate:
    """Estimates tokens from bytes. A token is at least one byte of an item, or two of Lore's prompt."""
    own, item = (prompt.instructions + json.dumps(prompt.schema)).encode(), prompt.text.encode()
    most = len(own) // 2 + len(item) + _FRAMING_TOKENS
    return Estimate(
        likely=Usage((len(own) + len(item)) * 2 // 7, max(prompt.max_tokens // 5, 1)),
        at_most=Usage(most, prompt.max_tokens, cache_write=most - len(item)),
    )


def parse_answer(text: str, answer_type: type[Out], schema: JsonSchema) -> Out:
    """Parses an answer, allowing a code fence, a leading `<think>` block and enum values in any case.

    No error message quotes the text, which may be private.
    """
    wrapped = _WRAPPING.fullmatch(text.strip())
    try:
        value = json.loads(wrapped[1] or wrapped[2] or "" if wrapped else text)
    except (ValueError, RecursionError):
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
