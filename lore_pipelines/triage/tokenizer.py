"""Words in a form that inflection, case and contraction do not change."""

import re
import unicodedata
from functools import lru_cache

CJK = "\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"

_TOKEN = re.compile(rf"[{CJK}]|[^\W_{CJK}]+(?:'[a-z]+)?|[?!,;:.。]")
_ENDING = re.compile(r"(?<=\w{3})(?:ations?|ures?|ing|ed|es|e|(?<!s)s|ly)$")
_DOUBLED = re.compile(r"(?<=\w\w([bdgmnprt]))\1$")
_CONTRACTED = {
    f"{short}{apostrophe}t": (long, "not")
    for apostrophe in ("", "'")
    for short, long in (
        {"can": "can", "won": "will", "don": "do"}
        | {f"{verb}n": verb for verb in ("does", "did", "is", "are", "was", "has", "have", "could", "would")}
        | {"shouldn": "should", "weren": "were"}
    ).items()
} | {
    "cannot": ("can", "not"),
    "i'm": ("i", "am"),
    "im": ("i", "am"),
    **{f"{who}'d": (who, "would") for who in ("i", "we", "it")},
    **{f"{who}'ve": (who, "have") for who in ("i", "we")},
    **{f"{who}'re": (who, "are") for who in ("you", "we", "they")},
    **{f"{who}'s": (who, "is") for who in ("it", "what", "that", "there", "how", "where")},
}


@lru_cache(maxsize=2**16)
def stem(word: str) -> str:
    """Takes a word in lower case."""
    found = _DOUBLED.sub("", _ENDING.sub("", re.sub(r"(?<=\w\w)ie[sd]$", "y", word)))
    # Notes are no negation.
    return "note" if found == "not" != word else found


def split_words(text: str) -> list[str]:
    """Stems, punctuation, and Chinese characters one by one."""
    found = _TOKEN.findall(unicodedata.normalize("NFKC", text).lower().replace("’", "'"))
    return [stem(part) for word in found for part in _CONTRACTED.get(word, (word,))]


def measure_length(text: str) -> int:
    """In words. Two Chinese characters count as one."""
    return len(re.findall(rf"[{CJK}]{{1,2}}|[^\W{CJK}]+", text))
