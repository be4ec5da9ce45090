"""The features from which the circular model predicts. They describe a mail's form, and name nobody."""

import re
from math import log1p

from lore_pipelines.matters.model.cues import count_concepts, count_cues, count_matches, fold, has_cue
from lore_pipelines.matters.model.features import REPLY_PREFIX
from lore_pipelines.matters.model.schema import RECIPIENTS_LIMIT, MailToRead, TopicType

_OPENING, _ENDING = 1_500, 600
_COUNTED = (
    "first_person",
    "first_plural",
    "second_person",
    "third_person",
    "informal",
    "news",
    "notice",
    "link",
    "note_closing",
)
_MARKS = {
    "question": re.compile(r"\w\?\s"),
    "exclamation": re.compile("!+"),
    "number": re.compile(r"\d+"),
    "capitals": re.compile(r"\b[A-Z]{4,}\b"),
    "name": re.compile(r" [A-Z][a-z]"),
    "rule": re.compile(r"[-=_*~]{5,}"),
    "paragraph": re.compile(r"\n *\n"),
}
_NAME_FIRST = re.compile(r"\s*(?:(?:Hi|Hello|Hey|Dear) )?[A-Z][a-z]+ ?[,:-]")


def extract_circular_features(mail: MailToRead) -> dict[str, float]:
    written = f"{mail.text[:_OPENING]}\n{mail.text[_OPENING:][-_ENDING:]}"
    text, subject = fold(written), fold(mail.subject[:_ENDING])
    sender, recipients = mail.sender.lower(), [each.lower() for each in mail.recipients]
    domain = sender.partition("@")[2]
    concepts = count_concepts(f"{subject} {text[:_ENDING]}")
    counts = {name: count_matches(name, text) for name in _COUNTED}
    counts |= {name: len(pattern.findall(written)) for name, pattern in _MARKS.items()}
    counts |= {name: count_cues(name, f"{subject}\n{text}") for name in ("announcement", "pitch")}
    counts |= {
        "business": sum(concepts[each] for each in TopicType),
        "hundreds_of_characters": len(mail.text) // 100,
        "recipients": len(recipients),
        "subject_words": len(subject.split()),
        "subject_notice": count_cues("notice", subject) + count_cues("announcement", subject),
    }
    signs = {
        "reply": bool(REPLY_PREFIX.match(mail.subject)),
        "history": bool(mail.quoted),
        "automated": mail.automated,
        "no_recipient": recipients in ([], [sender]),
        "many_recipients": len(recipients) >= RECIPIENTS_LIMIT,
        "colleague": any(each.partition("@")[2] == domain for each in recipients),
        "name_first": bool(_NAME_FIRST.match(written)),
        "subscription": has_cue("subscription", text),
        "crowd_greeting": has_cue("crowd_greeting", f"{subject}\n{text[:_ENDING]}"),
        "two_part_sender": "." in sender.partition("@")[0],
        **{name: has_cue(name, sender) for name in ("crowd_sender", "role_sender")},
        **{name: any(has_cue(name, to) for to in recipients) for name in ("crowd_address", "list_address")},
    }
    is_hidden = signs["no_recipient"] or signs["many_recipients"]
    signs["crowd_without_writer"] = is_hidden and not counts["first_person"]
    features = {f"count:{name}": log1p(count) for name, count in counts.items() if count}
    return features | {f"sign:{name}": 1.5 for name, holds in signs.items() if holds}
