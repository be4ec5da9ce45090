"""Finds decisions in documents, comments, messages and code. Nothing here needs a model."""
