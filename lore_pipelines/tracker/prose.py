"""Separates a note's own words from the code, quotations and boilerplate around them."""

import re

from lore_pipelines.text.markdown import INLINE_CODE

# A note may be Markdown, Jira's markup or an emailed reply. The shipped models were trained on what this
# pattern leaves, and a Markdown parser would take four times as long.
_NOT_PROSE = re.compile(
    r"^[ \t]*(```|~~~).*?(?:\1|\Z)"
    r"|\{(code|noformat|quote)\b.*?(?:\{\2\}|\Z)"
    r"|<!--.*?(?:-->|\Z)|<details.*?(?:</details>|\Z)"
    r"|!\[[^\]\n]{0,200}\]\([^)\n]{0,500}\)|<img[^>\n]{0,500}>"
    r"|^[ \t]*(?:>|bq\. |#{1,6} )[^\n]*"
    r"|^On [^\n]{0,200}(?:\n[^\n]{0,100})?wrote:[ \t\r]*$"
    r"|^(?:-- ?|—)\r?\n.*"
    rf"|{INLINE_CODE}",
    re.DOTALL | re.MULTILINE,
)
# A shortened quotation may end inside the address.
_LINK = re.compile(r"\[([^\[\]]+)\]\(https?://(?:[^()\s]|\([^()\s]*\))*(?:\)|$)")


def strip_links(markdown: str) -> str:
    """Reduces each Markdown link to its text."""
    return _LINK.sub(r"\1", markdown)


def to_prose(body: str) -> str:
    """Returns a note without code blocks, quotations, headings, images, comments and signature.

    Each removal leaves a paragraph break, so every sentence of the result is verbatim in `body`.
    """
    return _NOT_PROSE.sub(lambda found: found["code"] or "\n\n", body).strip()
