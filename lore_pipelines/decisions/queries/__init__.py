"""Questions to a graph. They read only the index and git, and import nothing that is slow to load."""
