"""Parses address fields, including the malformed ones that list archives and some clients write."""

import re
from functools import lru_cache

from lore_pipelines.mail.message import Address
from lore_pipelines.mail.parsers.headers import decode_words, escape_encoded_words
from lore_pipelines.text.decoder import decode_text

_TOKEN = re.compile(
    r'"(?P<quoted>(?:[^"\\]|\\.)*+)"?|<(?P<angle>[^<>]*+)>?|\((?P<comment>(?:[^()]|\([^()]*+\))*+)\)?'
    r'|(?P<mark>[,;:])|(?P<word>(?:=\?[^?\s]{1,64}\?[bqBQ]\?[^?]{0,512}+\?=|[^"<(,;:])++)'
)
_OBFUSCATED = re.compile(r"(\S++) (?:at|en) ([\w-]++(?:\.[\w-]++)++)")
_LONGEST_CACHED = 512


def parse_addresses(value: bytes, charset: str | None) -> tuple[Address, ...]:
    return (_parse_cached if len(value) <= _LONGEST_CACHED else _parse)(value, charset)


def parse_sender(value: bytes, charset: str | None) -> Address:
    """Parses the sender. If the field has a name but no address, the address is the empty string."""
    if found := parse_addresses(value, charset):
        # readpst writes this for a person whose address the data file lacks.
        is_unknown = found[0].address == "mailer-daemon" and "mail" not in found[0].name.lower()
        return Address("", found[0].name) if is_unknown and found[0].name else found[0]
    text = decode_words(value, charset)
    # Some clients encode the address along with the name.
    if found := parse_addresses(text.encode(), None):
        return found[0]
    # Newer pipermail scrambles the address irreversibly but consistently, so it still identifies the sender.
    scrambled, bracket, name = text.partition(" (")
    if bracket and "@" in scrambled:
        address = "".join(scrambled.lower().replace(" @end|ng |rom ", "@").split())
        return Address(address, name.removesuffix(")"))
    return Address("", text.strip('"<> '))


def _parse(value: bytes, charset: str | None) -> tuple[Address, ...]:
    found: list[Address] = []
    tokens: list[tuple[str, str]] = []
    for token in _TOKEN.finditer(decode_text(escape_encoded_words(value), charset).replace("\0", "")):
        kind = token.lastgroup or ""
        if kind != "mark":
            tokens.append((kind, token[kind]))
        elif token[kind] == ":":
            tokens = []
        elif address := _to_address(tokens):
            found.append(address)
            tokens = []
        else:
            # This comma may be inside an unquoted name, as in "Family, Given <address>".
            tokens = [*tokens[-8:], ("word", ",")] if token[kind] == "," and tokens else []
    if address := _to_address(tokens):
        found.append(address)
    return tuple(dict.fromkeys(found))


_parse_cached = lru_cache(maxsize=4096)(_parse)


def _to_address(tokens: list[tuple[str, str]]) -> Address | None:
    name = "".join(text for kind, text in tokens if kind in ("word", "quoted")).strip()
    address = next((text.strip() for kind, text in reversed(tokens) if kind == "angle"), "")
    if not address:
        address, name = name, ""
        if not _OBFUSCATED.fullmatch(address):
            name, _, address = address.rpartition(" ")
            if "@" not in address[1:-1] or "@" in name or "=?" in address or "|" in name + address:
                return None
    if obfuscated := _OBFUSCATED.fullmatch(address):
        address = f"{obfuscated[1]}@{obfuscated[2]}"
    name = name or next((text for kind, text in tokens if kind == "comment"), "")
    name = decode_words(name.replace('\\"', '"').encode()).strip("\"' ")
    address = address.lower().strip("\"' ").removeprefix("mailto:")
    return Address(address, "" if name.lower() == address else name) if address else None
