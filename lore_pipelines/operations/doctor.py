"""`lore doctor`: checks a home's configuration, sources, credentials and stored data."""

import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial

from lore_pipelines.attempts.store import record_fault
from lore_pipelines.catalog.checks import DATA_CHECKS, DataCheck
from lore_pipelines.catalog.repair import find_damaged
from lore_pipelines.catalog.source_faults import explain_error, find_present_fault
from lore_pipelines.catalog.sources import check_source
from lore_pipelines.catalog.stages import MODEL_STAGES, READERS, STAGES
from lore_pipelines.catalog.stored_files import find_lost_files
from lore_pipelines.errors import DamageError, InputError, LoreError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.llm.backends.selection import check_backend
from lore_pipelines.mail.erased import check_erasures
from lore_pipelines.mail.parsers import ocr
from lore_pipelines.sources import Source, list_sources
from lore_pipelines.storage import read_only
from lore_pipelines.storage.files import HOW_TO_REPAIR


@dataclass(frozen=True)
class CheckResult:
    name: str
    ok: bool
    message: str = ""
    suggestion: str = ""


def check_home(home: Home) -> list[CheckResult]:
    """Runs the checks. A check is skipped if one that it depends on failed, so a fault is reported once."""
    config = _run("configuration", lambda: home.config)
    stores = _run("stores", home.check_stores)
    checks = [config, _run("privacy", partial(_check_privacy, home)), stores]
    if config.ok:
        checks += _check_backends(home)
    checks.append(_check_ocr())
    if stores.ok:
        with suppress(StorageError):
            sources = list_sources(home)
            checks += (_run(f"source {each.name}", partial(_check_source, home, each)) for each in sources)
        checks += _check_data(home)
    return checks


def _check_source(home: Home, source: Source) -> None:
    """Records a failure. A pass is not recorded, because the source has only been reached and not read."""
    try:
        check_source(source)
    except LoreError as error:
        record_fault(home, source, explain_error(source, error))
        raise
    receipt = home.lake.read_receipts(READERS[source.family].name).get(source.name)
    if fault := find_present_fault(source, receipt):
        record_fault(home, source, fault)
        raise InputError(fault.detail, fault.suggestion)


def _check_data(home: Home) -> Iterator[CheckResult]:
    yield (ledger := _run("ledger", home.ledger.verify))
    if ledger.ok:
        yield _run("erasures", partial(check_erasures, home))
    yield (lake := _run("lake", partial(_check_lake, home)))
    yield _run("index", home.index.verify)
    yield _run("vectors", partial(_check_vectors, home))
    if ledger.ok and lake.ok:
        yield (files := _run("files", partial(_check_files, home)))
        if files.ok:
            yield from (_run_data_check(home, check) for check in DATA_CHECKS)


def _run_data_check(home: Home, check: DataCheck) -> CheckResult:
    name = check.name.replace("_", " ")
    violations = [f"{stage}: {each}" for stage, find in check.finders.items() for each in find(home)]
    if check.is_warning or not violations:
        return CheckResult(name, True, ". ".join(violations))
    message = f"Breaches: {len(violations):,}, such as {violations[0]}"
    return CheckResult(name, False, message, check.advice)


def _run(name: str, check: Callable[[], object]) -> CheckResult:
    try:
        check()
    except LoreError as error:
        return CheckResult(name, False, error.message, error.suggestion)
    return CheckResult(name, True)


def _check_backends(home: Home) -> Iterator[CheckResult]:
    for stage in MODEL_STAGES:
        name, state = f"model for {stage.target}", check_backend(home, stage.task)
        if state.problem:
            yield CheckResult(name, False, state.problem.message, state.problem.suggestion)
        else:
            yield CheckResult(name, True, " ".join([state.model_id or "off", *state.warnings]))


def _check_ocr() -> CheckResult:
    if not ocr.is_installed():
        return CheckResult("ocr", True, f"off: scans and screenshots are not read. {ocr.HOW_TO_INSTALL}")
    check = _run("ocr", ocr.load_engine)
    return replace(check, message="rapidocr reads scans and screenshots") if check.ok else check


def _check_privacy(home: Home) -> None:
    if home.is_exposed():
        raise StorageError(
            f"Other users can look into {home.root}",
            "Lore closes a folder only if it is yours and not a shared one. Move the home to such a folder.",
        )


def _check_lake(home: Home) -> None:
    if damaged := [path for stage in STAGES for path in find_damaged(home, stage, thorough=True).values()]:
        raise DamageError(
            f"Lake files are missing, damaged or without a receipt ({len(damaged):,}), such as {damaged[0]}"
        )


def _check_vectors(home: Home) -> None:
    for path in sorted(home.root.glob("vectors/*.sqlite")):
        try:
            with closing(read_only.connect(path, timeout=60)) as connection:
                (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
        except sqlite3.Error as error:
            verdict = str(error)
        if verdict != "ok":
            raise StorageError(f"{path} is damaged: {verdict}", "Delete it, and run `lore run`.")


def _check_files(home: Home) -> None:
    if lost := find_lost_files(home):
        raise StorageError(
            f"Stored files are missing or damaged ({len(lost):,}), such as {home.files.locate(lost[0])}",
            HOW_TO_REPAIR,
        )
