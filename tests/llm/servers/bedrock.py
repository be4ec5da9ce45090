"""Bedrock's `InvokeModel` for Claude."""

import json
import re
from urllib.parse import unquote

from tests.llm.servers.anthropic import (
    STRICT_MODELS,
    check_message,
    check_strict_model,
    format_message,
    limit_thinking,
)
from tests.llm.servers.base import ModelServer, Response, Says, require

ARN = "arn:aws:bedrock:us-east-1:123456789012:application-inference-profile/k3v9x2"
_STRICT = (ARN, *(f"global.anthropic.{name}" for name in STRICT_MODELS))
VERSIONS = {
    **dict.fromkeys([*_STRICT, "eu.anthropic.claude-haiku-5-5"], "2026-10-21"),
    "global.anthropic.claude-haiku-5-5": "2026-10-21",
    "global.anthropic.claude-haiku-4-5-20251001-v1:0": "bedrock-2023-05-31",
}
_CODES = {
    400: "ValidationException",
    403: "AccessDeniedException",
    404: "ResourceNotFoundException",
    408: "ModelTimeoutException",
    424: "ModelErrorException",
    429: "ThrottlingException",
    503: "ServiceUnavailableException",
}


class BedrockServer(ModelServer):
    provider = "bedrock"
    takes_effort = True

    @property
    def environment(self):
        return {
            "AWS_ENDPOINT_URL_BEDROCK_RUNTIME": self.url,
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ACCESS_KEY_ID": self.key,
            "AWS_SECRET_ACCESS_KEY": f"{self.key}-secret",
        }

    @property
    def settings(self):
        return {"provider": "bedrock", "bedrock": {"region": "us-east-1", "profile": "default"}}

    def route(self, request, body):
        signed = re.match(
            r"AWS4-HMAC-SHA256 Credential=([^/]+)/\d+/[\w-]+/bedrock/", request.headers["authorization"]
        )
        require(signed[1] == self.key, f"{signed[1]} is not known.", 403, "UnrecognizedClientException")
        model = unquote(re.fullmatch(r"/model/([^/]+)/invoke", request.path)[1])
        require(model in VERSIONS, "This model version has reached the end of its life.", 404)
        require(body.get("anthropic_version") == VERSIONS[model], "Invalid API version.")
        require(
            "model" not in body and "format" not in body.get("output_config", ()),
            "Extra inputs are not permitted.",
        )
        require(self.takes_effort or "output_config" not in body, "Extra inputs are not permitted.")
        is_thinking = model in _STRICT and check_strict_model(body, model)
        [tool] = body["tools"]
        is_forced = body["tool_choice"] == {"type": "tool", "name": tool["name"]}
        require(is_forced or model in _STRICT, "The tool is not forced.")
        require(tool["input_schema"]["type"] == "object", "input_schema must be an object.")
        said = self.think(check_message(body))
        if not isinstance(said, Says):
            return said
        said = limit_thinking(said, body, is_thinking)
        if not (is_forced or f"`{tool['name']}`" in body["system"]):
            said = Says("Here is what I found.")
        try:
            block = {"type": "tool_use", "id": "t1", "name": tool["name"], "input": json.loads(said.text)}
        except ValueError:
            block = {"type": "text", "text": said.text}
        stop = "tool_use" if (said.stop, block["type"]) == ("end_turn", "tool_use") else said.stop
        return Response(format_message(body, block, stop, self.tokens))

    def format_error(self, error):
        code = error.code or _CODES.get(error.status, "InternalServerException")
        return Response({"message": error.message}, error.status, {"x-amzn-ErrorType": code, **error.headers})
