"""From one message's bytes to a `Message`. Pure functions: nothing here reads a source or stores anything."""

from lore_pipelines.mail.parsers.documents import extract_document_text
from lore_pipelines.mail.parsers.messages import parse_message, read_postmark

__all__ = ["extract_document_text", "parse_message", "read_postmark"]
