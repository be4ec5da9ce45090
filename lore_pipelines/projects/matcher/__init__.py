"""Matching mail to Projects: `scanner` finds mentions in the text, and `hints` chooses among them."""
