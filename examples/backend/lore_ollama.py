"""A backend for Ollama's own chat API, which unlike its OpenAI-style API can set the context's length."""

from pydantic import BaseModel, Field, HttpUrl, ValidationError

from lore_pipelines.errors import ConfigError
from lore_pipelines.plugins import (
    BackendPlugin,
    BackendSettings,
    Completion,
    Fault,
    FaultKind,
    Prompt,
    Usage,
    explain_status,
    explain_transport,
    read_key,
)


class Options(BaseModel, extra="forbid"):
    """The keys of `enrichment.backends.ollama`. There is no default address, so the user names the server."""

    base_url: HttpUrl = Field(alias="baseUrl")
    context_tokens: int = Field(default=8192, alias="contextTokens", ge=1)


class Message(BaseModel):
    content: str


class Reply(BaseModel):
    message: Message
    done_reason: str
    prompt_eval_count: int = 0
    eval_count: int = 0


def read_options(settings: BackendSettings) -> Options:
    try:
        return Options.model_validate(settings.options)
    except ValidationError as error:
        problem = error.errors()[0]
        raise ConfigError(
            f"enrichment.backends.ollama.{problem['loc'][0]}: {problem['msg']}", "Correct it in config.json."
        ) from None


def check_settings(settings: BackendSettings) -> None:
    read_options(settings)
    read_key("OLLAMA_API_KEY")


class OllamaClient:
    def __init__(self, settings: BackendSettings) -> None:
        import httpx2

        self._model_id, self._options = settings.model_id, read_options(settings)
        self._key = read_key("OLLAMA_API_KEY")
        self._http = httpx2.Client(
            base_url=str(self._options.base_url),
            headers={"Authorization": f"Bearer {self._key}"} if self._key else {},
            timeout=settings.timeout_seconds,
            limits=httpx2.Limits(max_connections=settings.concurrency),
        )

    def complete(self, prompt: Prompt) -> Completion | Fault:
        import httpx2

        request = {
            "model": self._model_id,
            "messages": [
                {"role": "system", "content": prompt.instructions},
                {"role": "user", "content": prompt.text},
            ],
            "format": prompt.schema,
            "stream": False,
            "think": False,
            "options": {"num_predict": prompt.max_tokens, "num_ctx": self._options.context_tokens},
        }
        try:
            response = self._http.post("/api/chat", json=request)
        except httpx2.HTTPError as error:
            return explain_transport(error, [self._key])
        if not response.is_success:
            return explain_status(response.status_code, response.text, response.headers, [self._key])
        try:
            reply = Reply.model_validate_json(response.content)
        except ValidationError:
            return Fault(FaultKind.LOST, "the response is not in Ollama's format")
        usage = Usage(reply.prompt_eval_count, reply.eval_count)
        if reply.done_reason == "length":
            return Fault(FaultKind.INVALID, "the answer was cut off; raise maxOutputTokens", usage)
        if not reply.message.content:
            return Fault(FaultKind.INVALID, "the model refused to answer", usage)
        return Completion(reply.message.content, usage)

    def close(self) -> None:
        self._http.close()


BACKEND = BackendPlugin(open=OllamaClient, check=check_settings)
