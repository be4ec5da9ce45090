"""The `lore` command. Each module here parses options, calls a query or an action, and shows the result."""
