"""Chooses a topic's title: the subject if it names the business, or else words from the mail."""

import re
from collections.abc import Iterator, Sequence

from lore_pipelines.mail.passages import FoundIn
from lore_pipelines.matters.model.cues import count_concepts, fold, has_cue, remove_cue
from lore_pipelines.matters.model.features import REPLY_PREFIX, is_cover_note, says_nothing
from lore_pipelines.matters.model.schema import MailToRead, TopicType
from lore_pipelines.text.sentences import shorten, squash

_LIMIT = 80
_FILE_NAME = re.compile(
    r"[^.]{1,100}\.(?:pdf|xlsx?|docx?|csv|txt|zip|rar|png|jpe?g|dwg|dxf|ste?p)", re.IGNORECASE
)


def choose_title(mail: MailToRead, kind: TopicType, sentences: Sequence[str], *, is_main: bool) -> str:
    """`sentences` are the topic's own, with the best evidence first."""
    subject = squash(REPLY_PREFIX.sub("", mail.subject))
    titles = (
        each for each in _list_titles(mail, subject, kind, sentences, is_main) if _names_something(each)
    )
    return shorten(
        next(titles, "RFQ" if kind is TopicType.RFQ else kind.replace("_", " ").capitalize()), _LIMIT
    )


def _list_titles(
    mail: MailToRead, subject: str, kind: TopicType, sentences: Sequence[str], is_main: bool
) -> Iterator[str]:
    is_file = any(subject == name.rpartition(".")[0] for name in mail.attachments)
    if is_main and not is_file and not _is_stale(subject, kind, sentences):
        yield _reword(subject) if subject.endswith(("?", "？")) else subject
    if is_main and is_cover_note(mail):
        files = (each for each in mail.passages if each.found_in in (FoundIn.ATTACHMENT, FoundIn.PICTURE))
        headings = (each.text.strip().partition("\n")[0].strip() for each in files)
        yield from (each for each in headings if len(each) <= _LIMIT and "\t" not in each)
    yield from (_reword(each) for each in sentences if not says_nothing(each))
    yield _reword(subject)


def _names_something(title: str) -> bool:
    folded = fold(title)
    return not (_FILE_NAME.fullmatch(title) or has_cue("empty_subject", folded) or folded.endswith("?"))


def _is_stale(subject: str, kind: TopicType, sentences: Sequence[str]) -> bool:
    """Returns whether the subject names only other business than the text does, as a reused one may."""
    named = count_concepts(subject).keys() & set(TopicType)
    return bool(named) and kind not in named and any(kind in count_concepts(each) for each in sentences)


def _reword(sentence: str) -> str:
    """Turns "Can we pay at net 90?" into "Pay at net 90". Returns "" for a question that stays one."""
    title = remove_cue("lead_in", sentence).rstrip(".。")
    if title.endswith(("?", "？")):
        title = remove_cue("question_frame", title)
        title = "" if has_cue("question_word", fold(title)) else title
    return title[:1].upper() + title[1:]
