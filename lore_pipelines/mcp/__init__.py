"""The MCP server for agents. Its tools call the same queries and actions as the commands."""
