"""The reads about discussions that the command line, the web app and the MCP server share."""
