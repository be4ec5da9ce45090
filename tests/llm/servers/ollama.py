"""A server with Ollama's own chat API, for the example backend."""

from tests.llm.servers.base import ModelServer, Response, Says, require


class OllamaServer(ModelServer):
    provider = "ollama"

    @property
    def environment(self):
        return {"OLLAMA_API_KEY": self.key}

    @property
    def settings(self):
        return {
            "provider": "ollama",
            "backends": {"ollama": {"baseUrl": self.url, "modelId": "small"}},
            "prices": {"small": {"input": 0.1, "output": 0.5}},
        }

    def route(self, request, body):
        require(request.path == "/api/chat", "Not found.", 404)
        given = request.headers.get("authorization", "").removeprefix("Bearer ")
        require(given == self.key, f"unauthorized: {given}", 401)
        require(body["model"] == "small", f"model '{body['model']}' not found", 404)
        require(body["stream"] is False and "properties" in body["format"], "invalid format")
        said = self.think(body["messages"][-1]["content"])
        if not isinstance(said, Says):
            return said
        if body.get("think") is not False:
            said = Says("", "max_tokens")
        return Response(
            {
                "message": {"role": "assistant", "content": said.text},
                "done_reason": "length" if said.stop == "max_tokens" else "stop",
                "prompt_eval_count": self.tokens[0],
                "eval_count": self.tokens[1],
            }
        )

    def format_error(self, error):
        return Response({"error": error.message}, error.status, error.headers)
