"""Read-only queries about Projects, for commands, pages, tools and search. Nothing here writes."""
