"""The tools that search the whole record and read a mail."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated

from pydantic import Field

from lore_pipelines.catalog.search import search
from lore_pipelines.home import Home
from lore_pipelines.mail.queries import read_mail
from lore_pipelines.mail.records import FileRole
from lore_pipelines.mcp.fields import SHORT_ID, Answer, Limit, Offset, cut, pick
from lore_pipelines.search.queries import Filters, Result
from lore_pipelines.search.section import KINDS
from lore_pipelines.text.names import match_name

_PAGE_CHARACTERS = 4000


@dataclass(frozen=True)
class SearchTools:
    home: Home

    def search(
        self,
        query: Annotated[str, Field(description='Words that must all occur. "Quoted words" are a phrase.')],
        kind: Annotated[str | None, Field(description=f"One of {', '.join(KINDS)}.")] = None,
        project: Annotated[str | None, Field(description="A Project's code, or a tracker's path.")] = None,
        matter: Annotated[str | None, Field(description="Only mail that is linked to this Matter.")] = None,
        since: Annotated[date | None, Field(description="The first day to include.")] = None,
        until: Annotated[date | None, Field(description="The last day to include.")] = None,
        limit: Limit = 10,
    ) -> Answer:
        """Searches mail, issues, merge requests, decisions and interviews, in English or Chinese."""
        filters = Filters([match_name(kind, KINDS, "kind")] if kind else (), None, since, until, project)
        results = search(self.home, query, filters, matter=matter, limit=limit)
        hint = None if results else "Nothing has all of these words. Try fewer."
        return {"results": list(map(_cite_result, results)), "hint": hint}

    def read_mail(
        self,
        id: Annotated[str, Field(description="The mail's ID, as `search` or `read_matter` gives it.")],
        with_history: Annotated[bool, Field(description="Include quoted mail and the signature.")] = False,
        offset: Offset = 0,
    ) -> Answer:
        """Returns one mail's text. For a long mail, pass the answer's `next_offset` as `offset` to go on."""
        archived = read_mail(self.home, id)
        mail = archived.communication
        attachments = [file.filename for file in archived.files if file.role is FileRole.ATTACHMENT]
        text, end = mail.text if with_history else mail.new_text or mail.text, offset + _PAGE_CHARACTERS
        return {
            "id": mail.id[:SHORT_ID],
            **pick(mail, "subject", "sender", "sent_at"),
            "to": [each.address for each in mail.to[:10]],
            "attachments": attachments or None,
            "text": text[offset:end],
            "next_offset": end if text[end:] else None,
        }


def _cite_result(result: Result) -> Answer:
    return {
        "kind": result.kind,
        "id": result.id[:SHORT_ID] if result.kind == "mail" else result.id,
        "title": cut(result.title, 160),
        "date": (result.date or "")[:10],
        **pick(result, "author", "project", "snippet", "url"),
    }
