"""The Anthropic API: messages with structured outputs, and Message Batches."""

import json
import re
from dataclasses import dataclass, field
from datetime import UTC, datetime

from tests.llm.servers.base import Error, ModelServer, RefusedError, Response, Says, require, walk_schema

STRICT_MODELS = ("claude-sonnet-5-5", "claude-opus-5-5", "claude-fable-5-1", "claude-haiku-9", "claude-ode-1")
"""These refuse a forced tool and disabled thinking. The last two are invented, so Lore cannot know them."""
MODELS = ("claude-haiku-5-5", "claude-haiku-4-5-20251001", *STRICT_MODELS)
THINKING_TOKENS = 1500
EXPIRED = object()

_BOUNDS = {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "minLength", "maxLength", "maxItems"}
_ERROR_TYPES = {
    400: "invalid_request_error",
    401: "authentication_error",
    402: "billing_error",
    403: "permission_error",
    404: "not_found_error",
    413: "request_too_large",
    429: "rate_limit_error",
    504: "timeout_error",
    529: "overloaded_error",
}


def check_message(body):
    require(not body.keys() & {"temperature", "top_p", "top_k"}, "Sampling parameters are not supported.")
    require("budget_tokens" not in body.get("thinking", {}), "budget_tokens is not supported.")
    require(body["messages"][-1]["role"] == "user", "Prefill is not supported.")
    require(body.get("max_tokens", 0) > 0, "max_tokens is required.")
    return body["messages"][-1]["content"]


def check_strict_model(body, name):
    """Refuses what the model does not accept, and returns whether it thinks."""
    thinking, can_pause = body.get("thinking", {}).get("type"), "sonnet" in name
    forced = body.get("tool_choice", {}).get("type") in ("tool", "any")
    require(not forced, 'tool_choice: type "tool" and "any" are not supported for this model.')
    instead = "between_tools" if can_pause else "adaptive"
    message = f'"thinking.type.{thinking}" is not supported for this model. Use "thinking.type.{instead}".'
    require(thinking in (None, "adaptive", instead), message)
    return thinking != "between_tools"


def limit_thinking(said, body, is_thinking):
    return Says("", "max_tokens") if is_thinking and body["max_tokens"] < THINKING_TOKENS else said


def check_schema(schema):
    nodes = list(walk_schema(schema))
    for node in nodes:
        require(not node.keys() & _BOUNDS and node.get("minItems", 0) < 2, "Bounds are not supported.")
        is_open = node.get("type") == "object" and node.get("additionalProperties") is not False
        require(not is_open, "additionalProperties must be false.")
    optional = sum(len(set(node.get("properties", ())) - set(node.get("required", ()))) for node in nodes)
    require(optional <= 24 and sum("anyOf" in node for node in nodes) <= 16, "The schema is too complex.")


def format_message(body, block, stop, tokens):
    is_thinking = body.get("thinking", {}).get("type") not in ("disabled", "between_tools")
    thoughts = [{"type": "thinking", "thinking": "Let me see.", "signature": "x"}] if is_thinking else []
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": body.get("model", "claude"),
        "content": [*thoughts, block],
        "stop_reason": stop,
        "stop_sequence": None,
        "usage": {"input_tokens": tokens[0], "output_tokens": tokens[1]},
    }


@dataclass
class Batch:
    results: list
    created_at: str = field(default_factory=lambda: datetime.now(UTC).isoformat())
    archived_at: str | None = None


class AnthropicServer(ModelServer):
    provider = "anthropic"

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.batches = {}
        self.have_batches_ended = True
        self.on_batch = lambda action: None
        """Called with `created` or `polled`. It may return a response to replace the usual one."""

    @property
    def environment(self):
        return {"ANTHROPIC_BASE_URL": self.url, "ANTHROPIC_API_KEY": self.key}

    @property
    def settings(self):
        return {"provider": "anthropic"}

    def route(self, request, body):
        given = request.headers.get("x-api-key") or request.headers.get("authorization", "").removeprefix(
            "Bearer "
        )
        require(given == self.key, f"The key {given} is not valid.", 401)
        require(request.headers.get("anthropic-version"), "anthropic-version is required.")
        path = request.path.partition("?")[0]
        if path == "/v1/messages":
            return self._complete(body)
        found = re.fullmatch(r"/v1/messages/batches(?:/(\w+)(/results)?)?", path)
        require(found and (not found[1] or found[1] in self.batches), "Not found.", 404)
        if found[2]:
            require(self.have_batches_ended, "The batch has not ended.")
            require(not self.batches[found[1]].archived_at, "The results are no longer available.")
            return Response("".join(json.dumps(line) + "\n" for line in self.batches[found[1]].results[::-1]))
        if found[1]:
            return self.on_batch("polled") or Response(self._describe(found[1]))
        if body is None:
            return Response(
                {"data": [self._describe(name) for name in reversed(self.batches)], "has_more": False}
            )
        name = f"msgbatch_{len(self.requests)}"
        self.batches[name] = Batch([self._run(each) for each in body["requests"]])
        return self.on_batch("created") or Response(self._describe(name))

    def format_error(self, error):
        details = {"type": _ERROR_TYPES.get(error.status, "api_error"), "message": error.message}
        return Response({"type": "error", "error": details}, error.status, error.headers)

    def _complete(self, body):
        require(body["model"] in MODELS, f"model: {body['model']}", 404)
        text = check_message(body)
        is_thinking = body["model"] in STRICT_MODELS and check_strict_model(body, body["model"])
        require(body["output_config"]["format"]["type"] == "json_schema", "Unknown format.")
        check_schema(body["output_config"]["format"]["schema"])
        said = self.think(text)
        if not isinstance(said, Says):
            return said
        said = limit_thinking(said, body, is_thinking)
        return Response(format_message(body, {"type": "text", "text": said.text}, said.stop, self.tokens))

    def _run(self, request):
        require(re.fullmatch(r"[a-zA-Z0-9_-]{1,64}", request["custom_id"]), "custom_id is not valid.")
        try:
            outcome = self._complete(request["params"])
        except RefusedError as refusal:
            outcome = refusal.args[0]
        if outcome is EXPIRED:
            result = {"type": "expired"}
        elif isinstance(outcome, Error):
            result = {"type": "errored", "error": self.format_error(outcome).body}
        else:
            result = {"type": "succeeded", "message": outcome.body}
        return {"custom_id": request["custom_id"], "result": result}

    def _describe(self, name):
        batch, has_ended = self.batches[name], self.have_batches_ended
        counts = dict.fromkeys(["processing", "succeeded", "errored", "canceled", "expired"], 0)
        for line in batch.results:
            counts[line["result"]["type"] if has_ended else "processing"] += 1
        return {
            "id": name,
            "type": "message_batch",
            "processing_status": "ended" if has_ended else "in_progress",
            "request_counts": counts,
            "created_at": batch.created_at,
            "expires_at": batch.created_at,
            "archived_at": batch.archived_at,
            "results_url": f"{self.url}/v1/messages/batches/{name}/results"
            if has_ended and not batch.archived_at
            else None,
        }
