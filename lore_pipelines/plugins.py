"""The public types with which another package adds to Lore. See docs/extending.md.

A model backend is a `BackendPlugin`, named by an entry point in the group `lore.backends`.
A kind of source is a `SourcePlugin`, named by one in the group `lore.sources`.
"""

from lore_pipelines.config.enrichment import Price
from lore_pipelines.llm.backend import Fault, FaultKind, Usage
from lore_pipelines.llm.backends.added import BackendPlugin, BackendSettings
from lore_pipelines.llm.backends.faults import explain_status, explain_transport
from lore_pipelines.llm.backends.hosted import Client, Completion, Prompt, read_key
from lore_pipelines.storage.receipt import Failure
from lore_pipelines.tracker.chat.plugin import ChatMessage, ChatThread, SourcePlugin, SourceSettings

__all__ = [
    "BackendPlugin",
    "BackendSettings",
    "ChatMessage",
    "ChatThread",
    "Client",
    "Completion",
    "Failure",
    "Fault",
    "FaultKind",
    "Price",
    "Prompt",
    "SourcePlugin",
    "SourceSettings",
    "Usage",
    "explain_status",
    "explain_transport",
    "read_key",
]
