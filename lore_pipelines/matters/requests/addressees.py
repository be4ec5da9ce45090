"""Finds where a mail calls its recipients by name, which shows who is asked."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from lore_pipelines.mail.message import Address
from lore_pipelines.text.chinese import to_simplified

_CHINESE_NAME = re.compile(r"[\u3400-\u9fff]{2,4}")
_LATIN_NAME = re.compile(r"[^\W\d_\u3400-\u9fff]{2,}")
_TITLES = ("工", "总", "经理", "先生", "小姐", "女士", "主任", "老师", "部长", "哥", "姐")
_NAME = r"(?:(?:mrs?|ms|dr)\.? )?\w{2,20}?(?: \w{2,20})??"
_CALL = re.compile(
    r"(?:^|(?<=[.!?。！？；])) {0,4}(?:\d[.)、] ?)?(?:(?:hi|hello|hey|dear|also|and),? |另外?，?)?"
    rf"({_NAME}(?:(?:, |,? and | ?[/&、] ?){_NAME}){{0,3}})"
    r"(?:[你您]好)?(?:[,，:：]| ?[-–—]+\s|\r?$|(?= (?:please|pls|can you|could you)\b)|(?=请|麻烦))"
    r"|(?<![a-z\d])@(\w{2,20})|(?:请|麻烦)(?=(\w{2,3}))",
    re.IGNORECASE | re.MULTILINE,
)
_TO_ALL = {"all", "team", "everyone", "both", "各位", "大家"}


@dataclass(frozen=True)
class Call:
    position: int
    """Where it stands in the text, not counting white space."""
    addresses: tuple[str, ...]
    """Who is called. It is empty for "all"."""


def find_calls(recipients: Sequence[Address], text: str) -> list[Call]:
    """Returns each place that calls on recipients, as "Hi Lin,", "林工，" and "@Lin" do."""
    by_name = defaultdict(list)
    for person in recipients:
        for name in _list_names(person):
            by_name[name].append(person.address)
    calls, position, counted = [], 0, 0
    for found in _CALL.finditer(text):
        called = to_simplified(found[1] or found[2] or found[3]).casefold()
        words = {
            *re.findall(r"\w+", called),
            *([] if found[1] or called.isascii() else [called[:2], called[:3]]),
        }
        # In "Mark will send it," a name is only talked about.
        is_bare = all(word.istitle() or word in ("and", *_TO_ALL) for word in (found[1] or "").split()[1:])
        addresses = sorted({address for word in words for address in by_name.get(word, ())})
        if is_bare and (addresses or words & _TO_ALL):
            position += len("".join(text[counted : found.start()].split()))
            counted = found.start()
            calls.append(Call(position, () if words & _TO_ALL else tuple(addresses)))
    return calls


def find_asked(calls: Sequence[Call], text: str, quotation: str) -> tuple[str, ...]:
    """Returns those who were last called on when the text came to the end of these words."""
    words = "".join(quotation.removesuffix("…").split())
    start = "".join(text.split()).find(words) if calls else -1
    if start < 0:
        # The words are in an attachment or a forwarded mail, which the note hands to those it names.
        return tuple(dict.fromkeys(address for call in calls for address in call.addresses))
    return next((call.addresses for call in reversed(calls) if call.position < start + len(words)), ())


def _list_names(person: Address) -> set[str]:
    names = set(_LATIN_NAME.findall(f"{person.name} {person.address.partition('@')[0]}".casefold()))
    for name in _CHINESE_NAME.findall(to_simplified(person.name)):
        surname = name[0]
        names |= {name, f"小{surname}", f"老{surname}", *(surname + title for title in _TITLES)}
    return names
