"""Tells from the reported tokens whether a server's context was too short, which Ollama does not say."""

import re

from lore_pipelines.llm.backend import Usage

_RAISE_IT = "raise the server's context length (OLLAMA_CONTEXT_LENGTH for Ollama)"
FULL = f"the answer was cut off at the end of the context; {_RAISE_IT}"

_HAN = re.compile(r"[\u4e00-\u9fff]")
_SHORTEST_CONTEXT = 2048
_USUAL_CONTEXTS = frozenset(_SHORTEST_CONTEXT << doublings for doublings in range(8))


def was_prompt_cut(sent: str, counted: int, *, may_be_ollama: bool) -> bool:
    """Compares the tokens that the server counted with the text's length, as its tokenizer is not at hand.

    Ollama cuts a prompt to the context's length, or in newer versions to a few tokens over half of it. At
    those counts a small shortfall is enough. At any other it must be more than a tokenizer could explain.
    """
    if counted < _SHORTEST_CONTEXT - 1:
        return False
    words = sent.split()
    plain = sum(len(word.encode("ascii", "ignore")) + 1 for word in words)
    other = len(sent) - len(sent.encode("ascii", "ignore"))
    likely = plain / 4 + other * 0.75
    if may_be_ollama and {counted, counted + 1} & _USUAL_CONTEXTS:
        return likely > counted
    if may_be_ollama and set(range(counted - 4, counted)) & _USUAL_CONTEXTS:
        return likely > 1.3 * counted
    # Only letters count here, because a long rule of dashes or spaces can be a single token.
    letters = sum(map(str.isalnum, sent))
    return max(0.9 * len(words), letters / 10, 0.4 * len(_HAN.findall(sent))) > counted


def explain_cut(counted: int) -> str:
    return f"the input was cut: the server read only {counted:,} of its tokens; {_RAISE_IT}"


def is_full(usage: Usage, max_tokens: int) -> bool:
    """Returns whether an answer that stopped short of its own limit had reached a usual context's length."""
    total = usage.input + usage.output
    return usage.output < max_tokens and bool({total - 1, total, total + 1} & _USUAL_CONTEXTS)
