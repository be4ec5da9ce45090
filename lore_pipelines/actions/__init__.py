"""Everything that a person can change, as one function for each action.

The commands, the web app and MCP call these functions and never a subject's own writes. An action writes to
the ledger and then rebuilds what depends on that write, so its result shows everywhere at once.
"""
