"""Adds and checks a source of any kind, by calling the subject that handles that kind."""

from dataclasses import replace

from lore_pipelines.coverage import sources as coverage
from lore_pipelines.decisions import stages as decisions
from lore_pipelines.decisions.clones import save_repository
from lore_pipelines.home import Home
from lore_pipelines.mail import stages as mail
from lore_pipelines.mail.sources.mailbox import open_mailbox
from lore_pipelines.sources import Family, Source, resolve_path, save_source
from lore_pipelines.tracker import stages as tracker
from lore_pipelines.tracker.chat.plugin import check_chat
from lore_pipelines.tracker.chat.threads import define_chat
from lore_pipelines.vault import stages as vault

_DEFINERS = {
    Family.VAULT: vault.define_source,
    Family.MAIL: mail.define_source,
    Family.TRACKER: tracker.define_source,
    Family.GIT: decisions.define_source,
    Family.INTERVIEW: coverage.define_source,
    Family.CHAT: define_chat,
}


def add_source(home: Home, given: Source) -> Source:
    """Saves a source after its subject has validated it, made its location absolute and named it."""
    source = _DEFINERS[given.family](given)
    if source.family is Family.GIT:
        return save_repository(home, source, is_named=bool(given.name))
    save_source(home, source)
    return source


def move_source(home: Home, source: Source, location: str) -> Source:
    """Points a source to the place that its files have moved to. It keeps its name, and so all its data."""
    moved = _DEFINERS[source.family](replace(source, location=location))
    if moved.family is Family.GIT:
        return save_repository(home, moved, is_named=True)
    save_source(home, moved, may_move=True)
    return moved


def check_source(source: Source) -> None:
    """Raises if the source cannot be read, because its path or its plugin is gone or its server refuses."""
    if not source.is_remote:
        resolve_path(source.location)
    if source.family is Family.CHAT:
        check_chat(source)
    elif source.is_remote and source.family is Family.MAIL:
        open_mailbox(source.kind, source.location, source.secret_env).probe()
    elif source.is_remote:
        tracker.check_remote(source)
