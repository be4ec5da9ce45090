"""Words an error for a page: in the page's language, and with advice that needs no terminal.

An error's own words are for a command and for JSON. Every error that a page shows goes through `word_error`,
so a new one can bring neither a command nor unexplained English onto a page.
"""

import re
from dataclasses import dataclass

from lore_pipelines import errors
from lore_pipelines.text.reasons import Reason, phrase
from lore_pipelines.web.i18n import Language

_FOR_A_TERMINAL = re.compile(
    r"`(?:lore|git|aws|apt|brew|pip|uv|createdb)\b|\blore [a-z]+\b|(?<![\w/-])--[a-z]{2}| -[pn]\b"
    r"|(?<![\w/\\-])\w*_(?:TOKEN|PASSWORD|KEY|URL|HOME|FILE|REGION)\b|\{variable\}|\bPGPASSWORD|\bTMPDIR"
    r"|\bthe environment\b|environment variable|\bterminal\b|/openapi|\bdocs/\w+\.md|\bin config\.json"
)

_NEXT_FETCH = phrase("What is new or missing is there after Lore’s next fetch.")
_ASK_FOR_HELP = phrase("Show this to whoever set Lore up.")
_CHECK_SPACE = phrase("Check that the disk has free space. If this stays, show it to whoever set Lore up.")
_LOOK_FOR_IT = phrase("It may have been renamed or removed. Go back and reload the page, or search for it.")
_CORRECT_IT = phrase("Correct it and try again.")
_IN_SETTINGS = phrase("Check it in Settings.")
# What to do on a page, in place of the advice that the pattern finds. The first that fits is used.
_INSTEAD = (
    (r"free space", _CHECK_SPACE),
    (r"`lore (?:restore|rebuild|doctor)", _ASK_FOR_HELP),
    (
        r"`lore serve|LORE_WEB_TOKEN",
        phrase("Open Lore from its shortcut, or by the address that it gave when it started."),
    ),
    (r"`lore source sign-in|LORE_(?:IMAP|BICHON)", phrase("Sign in to the mailbox again.")),
    (r"`lore source|`lore decisions extract", phrase("Sources are added and changed in Settings.")),
    (r"`lore (?:run|sync|enrich)", _NEXT_FETCH),
    (r"`lore review resolve.*--project|Add --project", phrase("Choose its Project first.")),
    (r"`lore review resolve.*--matter", phrase("Choose its Matter first.")),
    (r"Use --project, --matter", phrase("Choose a Project or a Matter, or mark the mail as irrelevant.")),
    (r"Use --only", phrase("Nothing was changed. Tick that change as well, or untick this one.")),
    (r"`lore review .*leaves it out", phrase("Nothing was changed. Untick that change, or reject the item.")),
    (r"`lore review reject", phrase("Tick a change, or reject the item.")),
    (r"`lore review", phrase("Reload the page to see how the item stands now.")),
    (
        r"`lore mail (?:correct|interpret)",
        phrase("The mail’s own page shows where it belongs, and corrects that."),
    ),
    (r"--into\b", phrase("Move its Matters to another Project first.")),
    (r"`lore project merge", phrase("Edit that Project instead.")),
    (
        r"docs/configuration\.md",
        phrase("Open that file in a text editor, and correct or delete the setting."),
    ),
    (r"--deadline", phrase("Give the new deadline, or tick that there is none.")),
    (r"\blore why", phrase("Ask about the whole file.")),
    (r"--name\b", phrase("Choose another name.")),
)
# For an error that has no words of its own for a page: what went wrong, and what to do.
_GENERAL: tuple[tuple[type[errors.LoreError], Reason, Reason], ...] = (
    (errors.NotFoundError, phrase("Lore cannot find that"), _LOOK_FOR_IT),
    (errors.AmbiguousError, phrase("That could mean several things"), phrase("Give more of its name.")),
    (
        errors.ConflictError,
        phrase("That does not fit the record as it is now"),
        phrase("Reload the page, and check what it shows."),
    ),
    (errors.UsageError, phrase("Lore cannot use what was entered"), _CORRECT_IT),
    (
        errors.InputError,
        phrase("The file or folder cannot be read"),
        phrase("Check that it is there, and that it is complete."),
    ),
    (
        errors.AuthenticationError,
        phrase("The server refused the password or token"),
        phrase("Check it, and sign in again."),
    ),
    (errors.MissingCredentialError, phrase("A password or token is missing"), _IN_SETTINGS),
    (errors.RemoteNotFoundError, phrase("The server does not have that"), phrase("Check the address.")),
    (
        errors.RateLimitedError,
        phrase("The server accepts no more requests for now"),
        phrase("Try again later."),
    ),
    (
        errors.NetworkError,
        phrase("The server gave no usable answer"),
        phrase("Check your network or VPN, and try again."),
    ),
    (
        errors.ConfigError,
        phrase("Lore’s settings cannot be used"),
        _ASK_FOR_HELP,
    ),
    (errors.DamageError, phrase("A part of the record has to be made again"), _NEXT_FETCH),
    (errors.StorageError, phrase("Lore cannot use its stored data"), _ASK_FOR_HELP),
    (errors.LoreError, phrase("Lore could not do that"), phrase("Go back, and try again.")),
)


@dataclass(frozen=True)
class PageError:
    """An error in the language of a page."""

    message: str
    advice: str


def word_error(error: errors.LoreError, language: Language) -> PageError:
    general, usual = next((message, advice) for kind, message, advice in _GENERAL if isinstance(error, kind))
    message, suggestion = error.message, error.suggestion
    if is_for_terminal(message):
        message = general
    elif not _can_say(message, language):
        message = phrase("{summary} ({detail})", summary=general, detail=message.rstrip("."))
    # A `ForbiddenError` is met only by someone who started the server at a terminal, and is mended there.
    if is_for_terminal(suggestion) and not isinstance(error, errors.ForbiddenError):
        suggestion = next((advice for words, advice in _INSTEAD if re.search(words, suggestion)), usual)
    elif not (suggestion and _can_say(suggestion, language)):
        suggestion = _CHECK_SPACE if "free space" in suggestion else usual
    return PageError(language.translate(message).rstrip(".。"), language.translate(suggestion))


def is_for_terminal(text: str) -> bool:
    """Tells whether text names a command, an option or a variable. What a person typed does not count."""
    if not (isinstance(text, Reason) and text.wording):
        return bool(_FOR_A_TERMINAL.search(text))
    inner = (each for each in text.parameters.values() if isinstance(each, Reason) and each.wording)
    return bool(_FOR_A_TERMINAL.search(text.wording.english)) or any(map(is_for_terminal, inner))


def _can_say(text: str, language: Language) -> bool:
    return language.code == "en" or (isinstance(text, Reason) and text.wording is not None)
