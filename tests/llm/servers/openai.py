"""A server with OpenAI's chat completions."""

from tests.llm.servers.base import ModelServer, Response, Says, require, walk_schema

_FINISH_REASONS = {"end_turn": "stop", "max_tokens": "length", "refusal": "content_filter"}


class OpenAIServer(ModelServer):
    provider = "openai"
    formats = ("json_schema", "json_object", "text")
    limit_name = "max_tokens"
    path, model = "/v1/chat/completions", "small"

    @property
    def environment(self):
        return {"OPENAI_API_KEY": self.key}

    @property
    def settings(self):
        return {
            "provider": "openai",
            "openai": {"baseUrl": f"{self.url}/v1/", "modelId": "small"},
            "prices": {"small": {"input": 0.1, "output": 0.5}},
        }

    def route(self, request, body):
        require(request.path == self.path, "Not found.", 404)
        given = request.headers.get("authorization", "").removeprefix("Bearer ")
        require(given == self.key, f"Incorrect API key provided: {given}.", 401)
        require(body["model"] == self.model, f"The model {body['model']} does not exist.", 404)
        require(self.limit_name in body, f"Unsupported parameter. Use '{self.limit_name}' instead.")
        wanted = body.get("response_format", {"type": "text"})
        require(wanted["type"] in self.formats, "This response_format type is unavailable now.")
        for node in walk_schema(wanted.get("json_schema", {}).get("schema", {})):
            require(set(node.get("properties", ())) == set(node.get("required", ())), "A field is optional.")
            require("properties" not in node or node["additionalProperties"] is False, "An object is open.")
            require("items" not in node or "maxItems" in node, "A small model would run away on this array.")
        said = self.think(body["messages"][-1]["content"])
        if not isinstance(said, Says):
            return said
        return self.format_answer(body, said)

    def format_answer(self, body, said):
        choice = {
            "message": {"role": "assistant", "content": said.text},
            "finish_reason": _FINISH_REASONS[said.stop],
        }
        usage = {"prompt_tokens": self.tokens[0], "completion_tokens": self.tokens[1]}
        return Response({"object": "chat.completion", "choices": [{"index": 0, **choice}], "usage": usage})

    def format_error(self, error):
        return Response(
            {"error": {"message": error.message, "code": error.code}}, error.status, error.headers
        )
