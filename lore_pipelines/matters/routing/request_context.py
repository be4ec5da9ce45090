"""What the steps of requests take from the ledger and the settings: whose it is, and where it belongs."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from lore_pipelines.hashes import hash_bytes
from lore_pipelines.matters import reasons
from lore_pipelines.matters.enums import CLOSED, Standing
from lore_pipelines.matters.requests.parties import Parties
from lore_pipelines.matters.review.declined import to_declined_key
from lore_pipelines.matters.review.operations import Change, Operation
from lore_pipelines.matters.routing import parts
from lore_pipelines.matters.routing.facts import Facts, Mail
from lore_pipelines.matters.routing.filters import NO_DATE, Dismissal
from lore_pipelines.matters.routing.titles import name_address
from lore_pipelines.projects.matcher.terms import Terms, fold_for_matching, split_tokens

_DOUBTED = ("observed", "not_delegated")
"""The dismissals that make a mail's requests unsure."""
_ID_LENGTH = 16


def identify(mail: Mail, quote: str, *details: object) -> str:
    """Returns a request's ID. It leaves the mail's own out, so that every copy of the mail gives the same."""
    reading = mail.reading
    parts = reading.sender, int(mail.sent_at.timestamp()), reading.subject, *reading.to[:1], quote, *details
    return hash_bytes("\n".join(map(str, parts)).encode(errors="replace"))[:_ID_LENGTH]


class RequestContext:
    def __init__(self, facts: Facts, dismissals: Mapping[str, Dismissal]) -> None:
        self.snapshot, self._facts, self._dismissals = facts.snapshot, facts, dismissals
        self.mail = {mail.id: mail for mail in facts.mail}
        self.parties = Parties(facts.config.addresses)

    def find_standing(self, mail: Mail) -> Standing:
        edit = self.snapshot.edits.get(mail.id)
        if edit.relevant is False if edit else mail.reading.sender in self.snapshot.ignored_senders:
            return Standing.IGNORED
        settlement = self.snapshot.settlements.get(mail.id)
        is_rejected = settlement and settlement.topics is None and mail.id not in self.snapshot.links
        return Standing.TURNED_DOWN if is_rejected else Standing.OWN

    def is_declined(self, operation: Operation, mail: Mail, evidence: str = "") -> bool:
        """Tells whether a person has rejected this one change."""
        if not (declined := self.snapshot.declined.get(mail.id)):
            return False
        return to_declined_key(Change(operation, mail.id, reasons.USER_DATED(), evidence), None) in declined

    def is_dismissed(self, mail: Mail) -> bool:
        """Old mail is not counted: Today applies `mail.activeSince` itself, as the setting is now."""
        return mail.id in self._dismissals and self._dismissals[mail.id].signal != "active_since"

    def is_doubted(self, mail: Mail) -> bool:
        dismissal = self._dismissals.get(mail.id)
        return bool(dismissal and dismissal.signal in _DOUBTED and not mail.is_own)

    def may_be_old(self, mail: Mail) -> bool:
        return self._dismissals.get(mail.id) == NO_DATE

    def is_bulk(self, mail: Mail) -> bool:
        dismissal = self._dismissals.get(mail.id)
        if dismissal and dismissal.signal == "active_since":
            return mail.reading.automated and not (mail.reading.relevant or mail.is_own)
        return bool(dismissal and dismissal.signal == "automated" and not mail.is_own)

    @cached_property
    def _own_threads(self) -> set[str]:
        return {mail.thread_id for mail in self._facts.mail if mail.is_own}

    def is_one_way(self, mail: Mail, *, is_sure: bool) -> bool:
        """Tells whether nothing shows that the user does business with the sender."""
        if mail.is_internal or mail.thread_id in self._own_threads or mail.id in self.snapshot.links:
            return False
        return not ((is_sure and mail.project_code) or self.find_signed_company(mail.reading.sender, mail))

    @cached_property
    def _shared_projects(self) -> dict[tuple[str, str], str | None]:
        """The Project of each request in a mail that a person has put in several."""
        shared = (part for part in parts.divide_mail(self._facts) if part.hint.shared_codes)
        return {(part.id, each.quote): part.project_code for part in shared for each in part.requests}

    def find_place(self, chain: Sequence[Mail], quote: str, topic: int) -> tuple[str | None, str | None]:
        """Returns the Project and the Matter of what the first of these mails asks."""
        first = chain[0]
        shared = self._shared_projects.get((first.id, quote)) if first.hint.shared_codes else None
        topics, settlement = first.reading.topics, self.snapshot.settlements.get(first.id)
        kind = topics[min(topic, len(topics) - 1)].matter_type if topics else None
        is_undecided = settlement and settlement.topics is not None and kind not in settlement.topics
        codes = [code for mail in chain for code in self.snapshot.links.get(mail.id, ())]
        linked = [self.snapshot.matters[code] for code in codes if not is_undecided]
        if fitting := [each for each in linked if shared in (None, each.project_code)]:
            matter = min(fitting, key=lambda each: (each.matter_type != kind, each.status in CLOSED))
            return matter.project_code, matter.code
        return shared or next((mail.project_code for mail in chain if mail.project_code), None), None

    def find_outsider(self, people: Iterable[str]) -> str:
        return next((each for each in people if each and not self.parties.is_internal(each)), "")

    def name_party(self, address: str, mail: Mail) -> str:
        reading = mail.reading
        names = {each.address: each.name for each in reading.recipients} | {
            reading.sender: reading.sender_name
        }
        name = names.get(address, "") if "@" in address else address
        return name if name and "@" not in name else name_address(address)

    @cached_property
    def _companies(self) -> Terms:
        names = {project.company or "" for project in self.snapshot.projects.values()}
        return Terms(name for name in sorted(names) if len(name) > 1)

    def find_signed_company(self, address: str, mail: Mail) -> str:
        if address != mail.reading.sender or mail.is_internal:
            return ""
        text = fold_for_matching(mail.reading.signature)
        named = {name for name, _ in self._companies.find(text, split_tokens(text))}
        return named.pop() if len(named) == 1 else ""
