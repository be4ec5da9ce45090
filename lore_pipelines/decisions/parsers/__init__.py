"""Finds decisions in documents, comments, messages, code and history, without a model."""
