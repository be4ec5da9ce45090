"""Weighs the local model's reading of an item's own conversation against how the item ended.

The model sees only the notes, and its answer is kept until they change. So the ending is taken into account
here, when the answer is read.
"""

from dataclasses import replace

from lore_pipelines.discourse.cards import Quote, ThreadAnalysis
from lore_pipelines.tracker.cards import Ending

CLOSING_CONFIDENCE = 0.8
"""For a closing comment that states a choice. benchmarks/discourse.py measures how often it is right."""
_ODDS = {None: 0.35, "duplicate": 0.1, "merged": 0.6, "commit": 0.6}
"""By `Ending.how`. The notes on something that was simply done are full of choices about its details."""


def is_local(model_id: str) -> bool:
    return model_id.startswith("local:")


def weigh_analysis(analysis: ThreadAnalysis, ending: Ending | None) -> ThreadAnalysis:
    """Returns the analysis as it is shown. A hosted model's is left as it is."""
    if not is_local(analysis.model_id):
        return analysis
    is_decision = analysis.type == "decision"
    is_answered = ending is not None and ending.resolution == "answered"
    if ending and (ending.decides or is_answered) and ending.quote and ending.note_id:
        quote = Quote(ending.note_id, ending.actor, ending.date, ending.quote, ending.note_url)
        confidence = max(CLOSING_CONFIDENCE, analysis.confidence if is_decision else 0)
        type = "decision" if ending.decides else "question_answered"
        return replace(analysis, type=type, confidence=confidence, summary=ending.quote, evidence=[quote])
    if is_decision:
        weighed = analysis.confidence * _ODDS.get(ending.how if ending else None, 1)
        return replace(analysis, confidence=round(weighed / (weighed + 1 - analysis.confidence), 3))
    if analysis.type == "open_debate" and ending and ending.how != "closed":
        # The notes stop in a disagreement, but the merge or the close has settled it.
        return replace(analysis, type="informational")
    return analysis
