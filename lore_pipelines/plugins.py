"""The public types with which another package adds to Lore. See docs/extending.md.

A model backend is a `BackendPlugin`, named by an entry point in the group `lore.backends`.
"""

from lore_pipelines.config.enrichment import Price
from lore_pipelines.llm.backend import Fault, FaultKind, Usage
from lore_pipelines.llm.backends.added import BackendPlugin, BackendSettings
from lore_pipelines.llm.backends.faults import explain_status, explain_transport
from lore_pipelines.llm.backends.hosted import Client, Completion, Prompt, read_key

__all__ = [
    "BackendPlugin",
    "BackendSettings",
    "Client",
    "Completion",
    "Fault",
    "FaultKind",
    "Price",
    "Prompt",
    "Usage",
    "explain_status",
    "explain_transport",
    "read_key",
]
