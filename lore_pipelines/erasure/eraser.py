"""Plans an erasure, and carries it out in an order that lets any step be killed and done again."""

from collections.abc import Callable, Collection, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cache, partial

from lore_pipelines.catalog.repair import retry_after_damage
from lore_pipelines.erasure import copies, journal
from lore_pipelines.erasure.files import erase_files
from lore_pipelines.erasure.history import erase_history
from lore_pipelines.erasure.index import erase_entries
from lore_pipelines.erasure.lake import erase_mail_rows, route_again, update_archive
from lore_pipelines.erasure.ledger import LedgerChanges, compact_ledger, erase_rows
from lore_pipelines.erasure.ledger_texts import make_cleaner
from lore_pipelines.erasure.locks import lock_mail
from lore_pipelines.erasure.quotations import NAMES, find_quoting_mail
from lore_pipelines.erasure.report import Report, describe_erasure
from lore_pipelines.erasure.selection import Kind, Request, Selection, select_mail, tidy_request
from lore_pipelines.erasure.targets import Contents, Targets, read_contents
from lore_pipelines.erasure.vectors import erase_vectors
from lore_pipelines.erasure.words import Cleaner, list_addresses
from lore_pipelines.errors import LoreError, NotFoundError, UsageError
from lore_pipelines.home import Home
from lore_pipelines.mail.erased import to_address_key, to_mark
from lore_pipelines.progress import track
from lore_pipelines.sources import Family, delete_secret, list_sources

OnWait = Callable[[str], object]


@dataclass(frozen=True)
class _Job:
    targets: Targets
    salt: str
    contents: Contents
    cleaner: Cleaner


@dataclass(frozen=True)
class _Plan:
    selection: Selection
    job: _Job
    quoting: dict[str, str]


def plan_erasure(home: Home, request: Request) -> Report:
    """Says what `forget` would do. It writes only what the lake lacks, such as mail that a sync left."""
    home.check_stores()
    plan = _plan(home, request)
    if isinstance(plan, Report):
        return plan
    changes = erase_rows(home, plan.job.targets, plan.job.contents, plan.job.cleaner, None)
    return describe_erasure(home, plan.selection, changes, plan.quoting, None)


def forget(home: Home, request: Request, on_wait: OnWait = lambda _: None) -> Report:
    """Erases for good. `on_wait` hears the name of each lock that another run holds."""
    with lock_mail(home, on_wait) as locked:
        plan = _plan(locked, request, _finish_all(locked))
        if isinstance(plan, Report):
            return plan
        # The journal cannot hold the request, so what needs it is done before the erasure begins.
        failures = list(_erase_from_replaced_homes(home, request))
        for source in list_sources(home, Family.MAIL):
            if request == Request(Kind.SOURCE, source.name):
                failures += filter(None, [delete_secret(home, source)])
        report = _execute(locked, plan)
    return replace(report, not_reached=[*report.not_reached, *failures])


def finish_erasures(home: Home, on_wait: OnWait = lambda _: None) -> list[int]:
    """Finishes the erasures that were interrupted, and returns their numbers."""
    with lock_mail(home, on_wait) as locked:
        return _finish_all(locked)


def _finish_all(home: Home) -> list[int]:
    unfinished = journal.list_unfinished(home)
    for id, targets in unfinished.items():
        # The lake may be half written, and the cleaner reads from it what stays.
        retry_after_damage(partial(erase_mail_rows, home, targets))
        contents, listed = read_contents(home, targets), journal.read_listed(home, id)
        _carry_out(home, id, _prepare(home, targets, journal.choose_salt(home), contents, listed))
    return list(unfinished)


def _plan(home: Home, request: Request, just_finished: Collection[int] = ()) -> _Plan | Report:
    """Returns a report instead if the source or mail is gone because it has been erased."""
    request, salt = tidy_request(home, request), journal.choose_salt(home)
    retry_after_damage(partial(update_archive, home))
    earlier, listed = journal.find_earlier(home, request)
    selection = None
    try:
        selection = select_mail(home, request)
    except NotFoundError:
        if earlier is None:
            raise
    if selection is None or (earlier in just_finished and not selection.targets.files):
        return describe_erasure(home, Selection(request), LedgerChanges(), listed, earlier, is_repeat=True)
    targets, address = selection.targets, request.value if request.kind is Kind.ADDRESS else ""
    targets.addresses = {to_mark(salt, to_address_key(address))} if address else set()
    targets.named = {to_mark(salt, to_address_key(each)) for each in list_addresses(request.value)}
    contents = read_contents(home, targets)
    listed |= dict.fromkeys(selection.naming, NAMES) | find_quoting_mail(home, targets, contents, address)
    listed = {id: why for id, why in listed.items() if id not in targets.mail}
    return _Plan(selection, _prepare(home, targets, salt, contents, listed), listed)


def _execute(home: Home, plan: _Plan) -> Report:
    deleted = copies.list_automatic_copies(home)
    id = journal.begin(home, plan.selection, plan.job.salt, plan.quoting)
    changes = _carry_out(home, id, plan.job)
    return replace(describe_erasure(home, plan.selection, changes, plan.quoting, id), ledger_copies=deleted)


def _prepare(home: Home, targets: Targets, salt: str, contents: Contents, listed: Collection[str]) -> _Job:
    @cache
    def is_erased_address(address: str) -> bool:
        return bool(targets.addresses) and to_mark(salt, to_address_key(address)) in targets.addresses

    return _Job(targets, salt, contents, make_cleaner(home, targets, contents, listed, is_erased_address))


def _carry_out(home: Home, id: int, job: _Job) -> LedgerChanges:
    """The lake goes before the ledger, which is filled from it. The files tell the words, so go late."""
    folders = home.files.folder, home.lake.folder
    # A draft that outlasts the erasure belongs to no run that is still alive.
    drafts = [(folder, f"_drafts/{name}") for folder in folders for name in folder.list_files("_drafts")]
    retry_after_damage(partial(erase_mail_rows, home, job.targets))
    changes = erase_rows(home, job.targets, job.contents, job.cleaner, id)
    steps = (
        partial(route_again, home),
        partial(erase_entries, home),
        partial(erase_vectors, home),
        partial(erase_files, home, job.targets, job.contents),
        partial(_erase_history, home, job),
        partial(copies.delete_automatic_copies, home),
        partial(compact_ledger, home),
    )
    for step in track(steps, "erasing"):
        retry_after_damage(step)
    for folder, name in drafts:
        folder.delete(name)
    journal.close(home, id)
    return changes


def _erase_history(home: Home, job: _Job) -> None:
    in_use = {each.lower() for source in list_sources(home) for each in list_addresses(source.name)}

    def rename(address: str) -> str | None:
        mark = to_mark(job.salt, to_address_key(address))
        is_erased = mark in job.targets.named | job.targets.addresses and address.lower() not in in_use
        return f"erased-{mark[:8]}" if is_erased else None

    with home.locks.hold("record"):
        erase_history(home, rename)


def _erase_from_replaced_homes(home: Home, request: Request) -> Iterator[str]:
    """Yields a line for each home that cannot be opened, which is often why it was replaced."""
    for path in copies.list_replaced_homes(home):
        try:
            old = Home.open(path)
            with closing(old.ledger), lock_mail(old) as locked, suppress(NotFoundError, UsageError):
                _finish_all(locked)
                if isinstance(plan := _plan(locked, request), _Plan):
                    _execute(locked, plan)
        except LoreError as error:
            yield f"The replaced home {path}, which you can delete: {error.message}"
