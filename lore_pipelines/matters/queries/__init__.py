"""Read-only queries about Matters, their Tasks and Documents, and review, with the records they return."""
