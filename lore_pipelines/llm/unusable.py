"""Tells a model that gives no usable answer from items that are at fault, and names the likely cause."""

import re
from collections import Counter
from collections.abc import Callable

from lore_pipelines.errors import ConfigError, LoreError
from lore_pipelines.llm.answers import MAX_ATTEMPTS
from lore_pipelines.llm.backend import BackendInfo, Fault, FaultKind
from lore_pipelines.llm.backends import faults
from lore_pipelines.llm.pending import PendingInput

TRIAL_CALLS = 8
"""A run stops if this many answers are unusable before it has had a usable one."""
_LONGEST_STREAK = 25
"""The same after a usable answer. It is higher, since a weak model fails often by chance."""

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
    ("refused", *2 * ("The model or a content filter declines these texts. Choose another modelId.",)),
    (
        "^HTTP 4",
        "Check enrichment.openai and enrichment.extraBody in config.json against docs/models.md.",
        "Check the settings in docs/models.md.",
    ),
    ("", *2 * ("The answers fail Lore's checks. Choose a more capable modelId in config.json.",)),
)


class UnusableAnswersError(ConfigError):
    code = "unusable_answers"

    def __init__(self, message: str, advice: str = "", *, is_certain: bool = True) -> None:
        super().__init__(message, f"{advice} These items are not set aside, and wait for the next run.")
        self.advice = advice
        self.is_certain = is_certain
        """False if the run had so few items that they may be at fault after all."""


def _advise(fault: Fault, provider: str, task: str) -> str:
    """Says which setting is likely to mend the fault, if it is not the item's."""
    _, for_openai, for_others = next(row for row in _ADVICE if re.search(row[0], fault.reason, re.IGNORECASE))
    return (for_openai if provider == "openai" else for_others).format(task=task)


class HeldFailures:
    """Keeps a hosted run's failures from their items until a usable answer shows that the model works."""

    def __init__(self, info: BackendInfo, task: str, has_ever_answered: Callable[[], bool]) -> None:
        self._info, self._task, self._has_ever_answered = info, task, has_ever_answered
        self._held: list[tuple[PendingInput, Fault]] = []
        self.is_model_proven = False

    @property
    def trials_left(self) -> int | None:
        """How many calls may be in flight, or None once the model has given a usable answer."""
        return None if self.is_model_proven else TRIAL_CALLS - len(self._held)

    def hold(self, pending: PendingInput, fault: Fault) -> bool:
        """Returns False if the failure is the item's in any case."""
        is_retried = pending.attempts < MAX_ATTEMPTS and self._has_failed_alone(pending)
        if is_retried or fault.reason.startswith("HTTP 413"):
            return False
        self._held.append((pending, fault))
        return True

    def release(self) -> list[tuple[PendingInput, Fault]]:
        """Returns the failures that can be counted against their items, and holds them no longer."""
        if self.is_model_proven:
            is_the_items = len(self._held) < _LONGEST_STREAK
        else:
            is_the_items = not self.find_stop() and all(self._has_failed_alone(p) for p, _ in self._held)
        return self._take() if is_the_items else []

    def acquit_model(self) -> list[tuple[PendingInput, Fault]]:
        """Notes a usable answer, and returns the failures before it."""
        self.is_model_proven = True
        return self._take()

    def find_stop(self, *, is_last: bool = False) -> LoreError | None:
        """Returns the error that must stop the run. After the last answer, any failure still held does."""
        count = len(self._held)
        is_certain = count >= (_LONGEST_STREAK if self.is_model_proven else TRIAL_CALLS)
        if not (is_certain or (is_last and count)):
            return None
        info, found = self._info, [fault for _, fault in self._held]
        advice = [_advise(fault, info.provider, self._task) for fault in found]
        commonest = Counter(advice).most_common(1)[0][0]
        fault = found[advice.index(commonest)]
        if fault.kind not in (FaultKind.INVALID, FaultKind.REJECTED):
            return faults.explain_stop(fault, info)
        who, warnings = f"{info.provider} ({info.model_id})", "".join(f"{each} " for each in info.warnings)
        if fault.kind is FaultKind.REJECTED:
            return ConfigError(f"{who} rejects every request: {fault.reason}", warnings or commonest)
        items = "its only item" if count == 1 else f"{count:,} items in a row"
        message = f"{who} gave no usable answer to the task {self._task} for {items}: {fault.reason}"
        return UnusableAnswersError(message, warnings + commonest, is_certain=is_certain)

    def _has_failed_alone(self, pending: PendingInput) -> bool:
        # Release 0.1.0 counted failures against items even if the model had never given a usable answer.
        return pending.attempts > 0 and self._has_ever_answered()

    def _take(self) -> list[tuple[PendingInput, Fault]]:
        held, self._held = self._held, []
        return held
