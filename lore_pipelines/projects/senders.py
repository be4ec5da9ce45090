"""Finds the Projects that a sender points to, by their Company and by where their other mail is.

These Projects are offered as answers. They never place a mail.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, takewhile

from lore_pipelines.mail.domains import is_public, list_parents, to_domain
from lore_pipelines.projects import reasons
from lore_pipelines.projects.matcher.terms import Terms, fold_for_matching, split_tokens
from lore_pipelines.projects.records import Project, Responsibility
from lore_pipelines.text.codes import fold_letters
from lore_pipelines.text.reasons import Reason

_SIGNATURE_LINES, _MAX_LINE_LENGTH, _MAX_TEXT = 4, 80, 2_000
_MIN_DOMAIN_NAME = 3
_ENDS_SIGNATURE = re.compile("^>|[:：@]")
_SENTENCE = re.compile(r"[。？！?!]|(?:\b[a-z]+ ){3}|[a-z]{5}\.$")


@dataclass(frozen=True)
class OfferedProject:
    code: str
    reason: Reason


class Senders:
    def __init__(
        self,
        projects: Mapping[str, Project],
        contacts: Mapping[str, str],
        filed: Mapping[str, Counter[str]],
        addresses: Collection[str],
        own_addresses: Collection[str],
    ) -> None:
        """Takes each Contact's Company, each sender's count of mail by Project, and all known addresses."""
        self._projects, self._contacts, self._filed = projects, contacts, filed
        self._seen = set(map(to_domain, (*addresses, *contacts, *own_addresses)))
        self._own = {self._find_top(address) for address in own_addresses}
        self._of_company: defaultdict[str, list[str]] = defaultdict(list)
        for project in sorted(projects.values(), key=lambda p: p.responsibility is Responsibility.OBSERVED):
            if project.company:
                self._of_company[project.company].append(project.code)
        self._names = Terms(name for name in self._of_company if len(name) > 1)
        self._by_label: defaultdict[str, list[str]] = defaultdict(list)
        for company in self._of_company:
            for label in accumulate(re.findall(r"[^\W_]+", fold_letters(company))):
                if len(label) >= _MIN_DOMAIN_NAME:
                    self._by_label[label].append(company)
        self._filed_by_domain: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
        for sender, counts in filed.items():
            self._filed_by_domain[self.find_domain(sender)].update(counts)
        self._companies_by_domain: defaultdict[str | None, set[str]] = defaultdict(set)
        for address, company in contacts.items():
            self._companies_by_domain[self.find_domain(address)].add(company)

    def _find_top(self, address: str) -> str:
        """Returns the highest domain above the address from which there is mail, to join its subdomains."""
        domain = to_domain(address)
        return next((parent for parent in list_parents(domain) if parent in self._seen), domain)

    def find_domain(self, address: str) -> str | None:
        """Returns the domain that stands for the sender's Company: never a public one, or the user's."""
        domain = self._find_top(address)
        return None if not domain or domain in self._own or is_public(domain) else domain

    def is_colleague(self, address: str) -> bool:
        return (domain := self._find_top(address)) in self._own and not is_public(domain)

    def offer(self, sender: str) -> Iterator[OfferedProject]:
        """Yields the Projects that the sender points to, best first. A Project may come more than once."""
        yield from _offer_filed(self._filed.get(sender, Counter()), sender)
        if company := self._contacts.get(sender):
            yield from self._offer_company(company, reasons.OF_CONTACT(company=company, sender=sender))
        elif domain := self.find_domain(sender):
            yield from self._offer_by_domain(domain)

    def _offer_by_domain(self, domain: str) -> Iterator[OfferedProject]:
        filed = self._filed_by_domain.get(domain, Counter())
        yield from _offer_filed(filed, domain)
        labels = (label.replace("-", "") for label in domain.split(".")[:-1])
        for wording, companies in [
            (reasons.OF_DOMAIN_CONTACT, self._companies_by_domain.get(domain, set())),
            (reasons.OF_DOMAIN_NAME, {name for label in labels for name in self._by_label.get(label, ())}),
            (reasons.OF_DOMAIN_MAIL, {name for code in filed if (name := self._projects[code].company)}),
        ]:
            for company in sorted(companies):
                yield from self._offer_company(company, wording(company=company, domain=domain))

    def offer_by_signature(self, signer: str, signatures: Iterable[str]) -> Iterator[OfferedProject]:
        """Yields the Projects of the Companies that the signatures of an address or a domain name."""
        text = fold_for_matching("\n".join(signatures))
        named = Counter(name for name, _ in self._names.find(text, split_tokens(text)))
        for company, _ in named.most_common():
            yield from self._offer_company(company, reasons.OF_SIGNATURE(company=company, sender=signer))

    def _offer_company(self, company: str, reason: Reason) -> Iterator[OfferedProject]:
        return (OfferedProject(code, reason) for code in self._of_company.get(company, ()))


def _offer_filed(counts: Counter[str], sender: str) -> Iterator[OfferedProject]:
    for code, count in sorted(counts.items(), key=lambda each: (-each[1], each[0])):
        yield OfferedProject(code, reasons.FILED(count=count, sender=sender))


def cut_signature(sender_name: str, new_text: str, quoted_text: str) -> str:
    """Returns the sender's name, and the short lines around the end of the new text that are no sentences."""
    below = takewhile(lambda line: not _ENDS_SIGNATURE.search(line), _list_lines(quoted_text[:_MAX_TEXT]))
    lines = [*_list_lines(new_text[-_MAX_TEXT:])[-_SIGNATURE_LINES:], *list(below)[: 2 * _SIGNATURE_LINES]]
    short = (line for line in lines if len(line) <= _MAX_LINE_LENGTH and not _SENTENCE.search(line))
    return "\n".join([sender_name, *short])


def _list_lines(text: str) -> Sequence[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
