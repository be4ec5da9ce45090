"""OpenAI-compatible services whose models think by default, each with its own switch and limits."""

import math

from tests.llm.servers.base import Error, Says, require
from tests.llm.servers.openai import OpenAIServer


class ThinkingServer(OpenAIServer):
    thoughts_field = "reasoning_content"

    def format_answer(self, body, said):
        if body.get("response_format") == {"type": "json_object"}:
            is_named = any("json" in each["content"].lower() for each in body["messages"])
            require(is_named, "'messages' must contain the word 'json'.")
        if not self.is_thinking(body):
            return super().format_answer(body, said)
        response = super().format_answer(body, Says("", "max_tokens"))
        response.body["choices"][0]["message"][self.thoughts_field] = "First, the user wants"
        response.body["usage"]["completion_tokens"] = body["max_tokens"]
        return response


class OllamaV1Server(ThinkingServer):
    """Ollama's `/v1`. It answers a prompt that it has cut as if it were whole."""

    model, thoughts_field = "qwen3", "reasoning"
    context = 4096
    tokens_kept = 2050
    """Newer versions keep half of the context and two tokens, and older ones all of it."""

    def is_thinking(self, body):
        return body.get("reasoning_effort") != "none"

    def format_answer(self, body, said):
        response = super().format_answer(body, said)
        text = "".join(each["content"] for each in body["messages"])
        tokens = math.ceil(sum(0.25 if each.isascii() else 0.8 for each in text))
        response.body["usage"]["prompt_tokens"] = tokens if tokens <= self.context else self.tokens_kept
        response.body["system_fingerprint"] = "fp_ollama"
        return response


class DeepSeekServer(ThinkingServer):
    path, model, formats = "/chat/completions", "deepseek-flash", ("json_object", "text")

    def is_thinking(self, body):
        return body.get("thinking") != {"type": "disabled"}


class DashScopeServer(ThinkingServer):
    path, model, formats = "/compatible-mode/v1/chat/completions", "qwen-plus", ("json_object", "text")
    TOKEN_RATE_LIMIT = Error(
        429,
        "You exceeded your current quota, please check your plan and billing details.",
        code="insufficient_quota",
    )

    def is_thinking(self, body):
        return body.get("enable_thinking") is not False
