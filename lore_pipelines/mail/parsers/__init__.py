"""Parses one message's bytes into a `Message`. Nothing here reads a source or stores anything."""

from lore_pipelines.mail.parsers.documents import extract_document_text
from lore_pipelines.mail.parsers.messages import parse_header_summary, parse_message

__all__ = ["extract_document_text", "parse_header_summary", "parse_message"]
