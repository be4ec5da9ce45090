"""Interview coverage: which categories of a checklist the answers inform, and what is left to ask."""
