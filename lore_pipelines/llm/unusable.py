"""Tells a model that gives no usable answer from items that are at fault, and names the likely cause."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from lore_pipelines.errors import ConfigError, LoreError
from lore_pipelines.llm.answers import MAX_ATTEMPTS
from lore_pipelines.llm.backend import BackendInfo, Fault, FaultKind
from lore_pipelines.llm.backends import faults
from lore_pipelines.llm.pending import PendingInput

T = TypeVar("T")

TRIAL_CALLS = 8
"""A run stops if this many answers are unusable before it has had a usable one."""
_LONGEST_STREAK = 25
"""The same after a usable answer. It is higher, since a weak model fails often by chance."""
_NEARLY_ALL, _LEAST_SAMPLE = 0.8, 16
"""It also stops if this share is unusable, of at least this many."""
_DOUBTFUL_STREAK = 3
_NAMED = 8
ABOUT_THE_REQUEST = (FaultKind.INVALID, FaultKind.REJECTED)
_GOLDEN = (5**0.5 - 1) / 2

_FILTERED = re.compile(
    r"inappropriate|data.?inspection|content.(filter|policy|management|exists.risk)|moderation", re.IGNORECASE
)
_RAISE_LIMIT = "raise enrichment.tasks.{task}.maxOutputTokens"
_THINKING_OFF = (
    'Turn thinking off with enrichment.extraBody in config.json: {{"reasoning_effort": "none"}} for Ollama, '
    '{{"thinking": {{"type": "disabled"}}}} for DeepSeek, {{"enable_thinking": false}} for Qwen.'
)
# Each row has the words of a reason, the advice for the provider `openai`, and the advice for any other.
_ADVICE = (
    (
        faults.TOO_LONG.pattern,
        "Raise the server's context length. For Ollama, start it with OLLAMA_CONTEXT_LENGTH=32768.",
        "Choose a modelId with a longer context, or raise the server's context length.",
    ),
    (
        "thinking",
        f"{_THINKING_OFF} Or {_RAISE_LIMIT}.",
        f"Thinking counts toward the limit, so {_RAISE_LIMIT} in config.json.",
    ),
    (
        "cut off|is empty",
        f"The model may be thinking first. {_THINKING_OFF} Or {_RAISE_LIMIT}.",
        f"In config.json, {_RAISE_LIMIT} or choose another modelId.",
    ),
    (
        "not JSON|malformed",
        "The model does not keep to the schema. Set enrichment.openai.responseFormat to json_schema if the "
        "server has that and to json_object if not, or choose a more capable modelId.",
        "The model does not keep to the schema. Choose a more capable modelId in config.json.",
    ),
    (
        f"refused|{_FILTERED.pattern}",
        *2 * ("The model or a content filter declines these texts. Another modelId may take them.",),
    ),
    (
        "^HTTP 4|^invalid_request",
        "Check enrichment.openai and enrichment.extraBody in config.json against docs/models.md.",
        "Check the settings in docs/models.md.",
    ),
    ("", *2 * ("The answers fail Lore's checks. Choose a more capable modelId in config.json.",)),
)


class UnusableAnswersError(ConfigError):
    code = "unusable_answers"

    def __init__(self, message: str, advice: str = "", items: str = "", *, is_certain: bool = True) -> None:
        super().__init__(message, f"{advice} {items}".strip())
        self.advice = advice
        self.is_certain = is_certain
        """False if the run had so few items, or only such as failed before, that they may be at fault."""


def _advise(fault: Fault, provider: str, task: str) -> str:
    """Says which setting is likely to mend the fault, if it is not the item's."""
    _, for_openai, for_others = next(row for row in _ADVICE if re.search(row[0], fault.reason, re.IGNORECASE))
    return (for_openai if provider == "openai" else for_others).format(task=task)


def spread(listed: Sequence[T]) -> list[T]:
    """Reorders a list so that any stretch of it comes evenly from all of the list. The first stays first."""
    return [listed[place] for place in sorted(range(len(listed)), key=lambda place: place * _GOLDEN % 1)]


def order_as_sample(chosen: Sequence[PendingInput]) -> list[PendingInput]:
    """Inputs that have failed before say least about the model, so they stay last."""
    return [*spread([each for each in chosen if not each.has_failed]), *(e for e in chosen if e.has_failed)]


def _name_items(held: Sequence[PendingInput]) -> str:
    names = [each.item_id for each in held if each.item_id]
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    listed = f"It failed on {', '.join(names[:_NAMED])}{more}. " if names else ""
    return f"{listed}No item is set aside, and the next run tries others first."


class HeldFailures:
    """Keeps a hosted run's failures from their items until it is clear that the model works.

    Bad items come in clusters, so the model is judged only on a *sample*: inputs from across the list.
    """

    def __init__(self, info: BackendInfo, task: str, has_ever_answered: Callable[[], bool]) -> None:
        self._info, self._task, self._has_ever_answered = info, task, has_ever_answered
        self._held: list[tuple[PendingInput, Fault]] = []
        self._in_turn: set[str] = set()
        self._sampled = self._unusable = self._streak = 0
        self._answers = self._troubles = 0
        self._is_doubted = False
        self.has_worked = False
        """Whether an earlier run has shown that the present settings work."""

    @property
    def is_model_proven(self) -> bool:
        return self._answers > 0

    @property
    def is_suspect(self) -> bool:
        """Whether nearly all of the sample so far is unusable, or there is none."""
        return self._unusable >= _NEARLY_ALL * self._sampled

    @property
    def trials_left(self) -> int | None:
        """How many calls may be in flight, or None once the model has given a usable answer."""
        return None if self.is_model_proven else TRIAL_CALLS - len(self._held)

    def draw(self, chosen: Sequence[PendingInput]) -> Iterator[PendingInput]:
        """Yields the inputs in turn while all goes well, and as a sample at first and after trouble."""
        in_turn, sample, drawn = iter(chosen), iter(order_as_sample(chosen)), set[str]()
        for _ in chosen:
            is_in_turn = self.is_model_proven and not self._is_doubted
            pending = next(e for e in (in_turn if is_in_turn else sample) if e.input_hash not in drawn)
            drawn.add(pending.input_hash)
            if is_in_turn:
                self._in_turn.add(pending.input_hash)
            yield pending

    def is_sampled(self, pending: PendingInput) -> bool:
        return pending.input_hash not in self._in_turn

    def note_trouble(self) -> None:
        self._troubles += 1
        self._is_doubted |= self._troubles >= _DOUBTFUL_STREAK

    def hold(self, pending: PendingInput, fault: Fault) -> bool:
        """Returns False if the failure is the item's in any case."""
        if self._is_the_items(pending, fault):
            return False
        self._held.append((pending, fault))
        self.note_trouble()
        if self.is_sampled(pending):
            self._sampled, self._unusable, self._streak = (
                self._sampled + 1,
                self._unusable + 1,
                self._streak + 1,
            )
        return True

    def acquit_model(self, pending: PendingInput) -> list[tuple[PendingInput, Fault]]:
        """Notes a usable answer. Returns the failures before it, unless they outnumber the answers."""
        self._answers, self._troubles = self._answers + 1, 0
        if self.is_sampled(pending):
            self._sampled, self._streak = self._sampled + 1, 0
        return self.take() if len(self._held) <= self._answers else []

    def release(self) -> list[tuple[PendingInput, Fault]]:
        """Returns the failures that can be counted against their items, and holds them no longer."""
        is_excused = self.is_model_proven or all(
            self._has_failed_alone(pending) or (self.has_worked and fault.kind in ABOUT_THE_REQUEST)
            for pending, fault in self._held
        )
        return self.take() if is_excused and not self._is_certain() else []

    def take(self) -> list[tuple[PendingInput, Fault]]:
        held, self._held = self._held, []
        return held

    def find_stop(self, *, is_last: bool = False) -> LoreError | None:
        """Returns the error that must stop the run. After the last answer, any failure still held does."""
        count, is_certain = len(self._held), self._is_certain()
        if not (count and (is_certain or is_last)):
            return None
        info, found = self._info, [fault for _, fault in self._held]
        advice = [_advise(fault, info.provider, self._task) for fault in found]
        commonest = Counter(advice).most_common(1)[0][0]
        fault = found[advice.index(commonest)]
        if fault.kind not in ABOUT_THE_REQUEST:
            return faults.explain_stop(fault, info)
        who, warnings = f"{info.provider} ({info.model_id})", "".join(f"{each} " for each in info.warnings)
        names = _name_items([pending for pending, _ in self._held])
        has_answered = self.is_model_proven or self._has_ever_answered()
        if fault.kind is FaultKind.REJECTED and not has_answered:
            return ConfigError(
                f"{who} rejects every request: {fault.reason}", f"{warnings or commonest} {names}"
            )
        is_certain &= not (has_answered and all(pending.has_failed for pending, _ in self._held))
        tried = count + self._answers
        items = "its only item" if tried == 1 else f"{count:,} of {tried:,} items"
        message = f"{who} gave no usable answer to the task {self._task} for {items}: {fault.reason}"
        return UnusableAnswersError(message, warnings + commonest, names, is_certain=is_certain)

    def _is_certain(self) -> bool:
        if not self.is_model_proven:
            return len(self._held) >= TRIAL_CALLS
        return self._streak >= _LONGEST_STREAK or (self._sampled >= _LEAST_SAMPLE and self.is_suspect)

    def _is_the_items(self, pending: PendingInput, fault: Fault) -> bool:
        if fault.reason.startswith(("HTTP 413", "request_too_large")):
            return True
        if fault.kind is FaultKind.REJECTED and _FILTERED.search(fault.reason):
            return self.is_model_proven or self._has_ever_answered()
        if pending.attempts:
            return pending.attempts < MAX_ATTEMPTS and self._has_failed_alone(pending)
        # It failed in a run that stopped, and fails again while the others are answered.
        return pending.has_failed and not self.is_suspect

    def _has_failed_alone(self, pending: PendingInput) -> bool:
        # Release 0.1.0 counted failures against items even if the model had never given a usable answer.
        return pending.attempts > 0 and self._has_ever_answered()
