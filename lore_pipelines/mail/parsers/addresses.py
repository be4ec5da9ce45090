"""Address fields, including the forms that list archives and careless clients write."""

import re
from functools import lru_cache

from lore_pipelines.mail.message import Address
from lore_pipelines.mail.parsers.headers import decode_words, escape_encoded_words
from lore_pipelines.text.decoder import decode_text

_TOKEN = re.compile(
    r'"(?P<quoted>(?:[^"\\]|\\.)*+)"?|<(?P<angle>[^<>]*+)>?|\((?P<comment>(?:[^()]|\([^()]*+\))*+)\)?'
    r'|(?P<mark>[,;:])|(?P<word>(?:=\?[^?\s]{1,64}\?[bqBQ]\?[^?]{0,512}+\?=|[^"<(,;:])++)'
)
_DISGUISED = re.compile(r"(\S++) (?:at|en) ([\w-]++(?:\.[\w-]++)++)")
_LONGEST_REMEMBERED = 512


def read_addresses(value: bytes, charset: str | None) -> tuple[Address, ...]:
    return (_read_remembered if len(value) <= _LONGEST_REMEMBERED else _read)(value, charset)


def read_sender(value: bytes, charset: str | None) -> Address:
    """A sender with no address keeps the name, and has an empty address."""
    if found := read_addresses(value, charset):
        # readpst writes this for a person whose address the data file lacks.
        is_unknown = found[0].address == "mailer-daemon" and "mail" not in found[0].name.lower()
        return Address("", found[0].name) if is_unknown and found[0].name else found[0]
    text = decode_words(value, charset)
    # Some clients encode the address along with the name.
    if found := read_addresses(text.encode(), None):
        return found[0]
    # Newer pipermail scrambles the address past repair, but always in the same way.
    scrambled, bracket, name = text.partition(" (")
    if bracket and "@" in scrambled:
        return Address(
            "".join(scrambled.lower().replace(" @end|ng |rom ", "@").split()), name.removesuffix(")")
        )
    return Address("", text.strip('"<> '))


def _read(value: bytes, charset: str | None) -> tuple[Address, ...]:
    found: list[Address] = []
    tokens: list[tuple[str, str]] = []
    for token in _TOKEN.finditer(decode_text(escape_encoded_words(value), charset).replace("\0", "")):
        kind = token.lastgroup or ""
        if kind != "mark":
            tokens.append((kind, token[kind]))
        elif token[kind] == ":":
            tokens = []
        elif address := _build(tokens):
            found.append(address)
            tokens = []
        else:
            # The comma of an unquoted "Family, Given <address>".
            tokens = [*tokens[-8:], ("word", ",")] if token[kind] == "," and tokens else []
    if address := _build(tokens):
        found.append(address)
    return tuple(dict.fromkeys(found))


_read_remembered = lru_cache(maxsize=4096)(_read)


def _build(tokens: list[tuple[str, str]]) -> Address | None:
    name = "".join(text for kind, text in tokens if kind in ("word", "quoted")).strip()
    address = next((text.strip() for kind, text in reversed(tokens) if kind == "angle"), "")
    if not address:
        address, name = name, ""
        if not _DISGUISED.fullmatch(address):
            name, _, address = address.rpartition(" ")
            if "@" not in address[1:-1] or "@" in name or "=?" in address or "|" in name + address:
                return None
    if disguised := _DISGUISED.fullmatch(address):
        address = f"{disguised[1]}@{disguised[2]}"
    name = name or next((text for kind, text in tokens if kind == "comment"), "")
    name = decode_words(name.replace('\\"', '"').encode()).strip("\"' ")
    address = address.lower().strip("\"' ").removeprefix("mailto:")
    return Address(address, "" if name.lower() == address else name) if address else None
