"""Code that needs every subject at once: the lists of stages, sources and checks, search, SQL and repair."""
