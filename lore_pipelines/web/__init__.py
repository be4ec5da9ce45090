"""The web app and the HTTP API. Both call the same queries and actions as the commands do."""
