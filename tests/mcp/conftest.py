import json

import anyio
import pytest
from mcp import Client
from mcp.types import Implementation

from lore_pipelines.mcp.server import build_server
from tests.matters.conftest import inbox, matter, rfq, user  # noqa: F401


class Agent:
    """The SDK's client, connected to the server within this process."""

    def __init__(self, server):
        self.server = server

    def call(self, tool, arguments):
        async def talk():
            async with Client(self.server, client_info=Implementation(name="scout", version="1")) as client:
                return await client.call_tool(tool, arguments)

        return anyio.run(talk)

    def __call__(self, tool, **arguments):
        result = self.call(tool, arguments)
        assert not result.is_error, result.content[0].text
        return json.loads(result.content[0].text)

    def fail(self, tool, **arguments):
        result = self.call(tool, arguments)
        assert result.is_error
        return result.content[0].text


@pytest.fixture
def agent(home):
    return Agent(build_server(home))
