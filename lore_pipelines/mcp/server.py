"""Builds the MCP server: registers the tools, and turns their answers and errors into text."""

import json
import re
from collections.abc import Callable
from functools import wraps
from importlib.metadata import version
from pathlib import Path
from threading import Thread
from typing import Any

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from lore_pipelines.ask.queries import warm_up
from lore_pipelines.errors import LoreError
from lore_pipelines.home import Home
from lore_pipelines.mcp.ask import AskTools
from lore_pipelines.mcp.decisions import DecisionTools
from lore_pipelines.mcp.fields import Answer
from lore_pipelines.mcp.matters import MatterTools
from lore_pipelines.mcp.search import SearchTools
from lore_pipelines.mcp.today import TodayTools
from lore_pipelines.mcp.tracker import TrackerTools
from lore_pipelines.mcp.why import WhyTools
from lore_pipelines.serialization import to_json
from lore_pipelines.text.characters import find_unstorable
from lore_pipelines.text.sentences import squash

_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)
_PROPOSES = ToolAnnotations(
    read_only_hint=False, destructive_hint=False, idempotent_hint=True, open_world_hint=False
)
# An error's suggestion names command-line options. These are the tool arguments that stand for them.
_ARGUMENTS = {" -p": " `project`", " --repo": " `repo`", " --path, and a plan with --plan": " `paths`"}
_WORDS = ("query", "question")
"""The arguments that are only searched for, and so may have any character."""
_OPTION = re.compile(rf"(?:{'|'.join(_ARGUMENTS)})(?=\.)")


class _StrictServer(MCPServer[Any]):
    """Refuses unknown arguments. The SDK ignores them, so a misspelt filter or change would be lost."""

    async def call_tool(self, name: str, arguments: dict[str, Any], *rest: Any, **more: Any) -> Any:
        known = {tool.name: tool.input_schema["properties"] for tool in await self.list_tools()}
        if name in known and (unknown := [each for each in arguments if each not in known[name]]):
            raise ToolError(f'{name} has no argument "{unknown[0]}". It takes {", ".join(known[name])}.')
        if problem := find_unstorable({key: each for key, each in arguments.items() if key not in _WORDS}):
            raise ToolError(f"{problem} (usage). Remove it.")
        return await super().call_tool(name, arguments, *rest, **more)


def build_server(home: Home, *, read_only: bool = False) -> MCPServer[Any]:
    instructions = Path(__file__).with_name("instructions.md").read_text(encoding="utf-8")
    release = version("lore-pipelines")
    server = _StrictServer("lore", instructions=instructions, version=release, log_level="WARNING")
    ask, search, decisions = AskTools(home), SearchTools(home), DecisionTools(home)
    tracker, matters = TrackerTools(home), MatterTools(home)
    read_only_tools: list[Callable[..., Answer]] = [
        ask.ask,
        ask.read,
        search.search,
        search.read_mail,
        WhyTools(home).why,
        decisions.impact,
        decisions.check,
        tracker.explain,
        tracker.triage,
        TodayTools(home).today,
        matters.list_matters,
        matters.read_matter,
        matters.list_review,
    ]
    for tool in read_only_tools:
        _add_tool(server, tool, _READS)
    if not read_only:
        _add_tool(server, matters.propose_changes, _PROPOSES)
    return server


def serve(home: Home, *, read_only: bool) -> None:
    """Answers on stdin and stdout until the client leaves. Meanwhile a thread loads what `ask` needs."""
    server = build_server(home, read_only=read_only)
    # It is no daemon, because Python can crash if it exits while a thread is in the encoder's native code.
    Thread(target=warm_up, args=[home]).start()
    server.run("stdio")


def _add_tool(server: MCPServer[Any], tool: Callable[..., Answer], hints: ToolAnnotations) -> None:
    @wraps(tool)
    def call(**arguments: object) -> str:
        try:
            answer = json.loads(to_json(tool(**arguments)))
        except LoreError as error:
            advice = _OPTION.sub(lambda option: _ARGUMENTS[option[0]], error.suggestion)
            raise ToolError(f"{error.message} ({error.code}). {advice}".strip()) from error
        return json.dumps(_drop_empty(answer), ensure_ascii=False, separators=(",", ":"))

    server.add_tool(call, description=squash(tool.__doc__ or ""), annotations=hints, structured_output=False)


def _drop_empty(value: Any, depth: int = 0) -> Any:
    """Drops empty fields, to save the agent's tokens. An empty top-level list stays, as it is the answer."""
    if isinstance(value, dict):
        empty: tuple[object, ...] = (None, "") if depth == 0 else (None, "", [], {})
        return {name: _drop_empty(each, depth + 1) for name, each in value.items() if each not in empty}
    return [_drop_empty(each, depth + 1) for each in value] if isinstance(value, list) else value
