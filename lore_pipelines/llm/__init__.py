"""Model tasks, the backends that answer them, and the runner that calls a backend and stores its answers."""
