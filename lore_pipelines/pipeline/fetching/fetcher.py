"""Decides when each job runs, and keeps the state that pages show. It lives in the server's process."""

import os
import secrets
import subprocess
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from lore_pipelines.config.schema import AutomationConfig, load_config
from lore_pipelines.errors import ConfigError
from lore_pipelines.home import Home
from lore_pipelines.matters.today.queries import warm_up
from lore_pipelines.pipeline.fetching.child import read_reports, start_child
from lore_pipelines.pipeline.fetching.records import (
    Activity,
    Change,
    FetchState,
    Job,
    Order,
    Outcome,
    Problem,
    Progress,
)
from lore_pipelines.pipeline.fetching.stalls import StallWatch
from lore_pipelines.pipeline.processes import stop_service
from lore_pipelines.text.reasons import phrase

_TICK_SECONDS = 1
_SLEEP_SECONDS = 30
"""If the clock has moved this much between two ticks, the computer was asleep."""
_RECONNECT_SECONDS = 10
"""How long the network is given to come back after sleep."""
_SOON_SECONDS = 60
_LONGEST_POLL_SECONDS = 365 * 24 * 3600
_RETRIES_IN_SPAN, _RETRY_SPAN_SECONDS = 3, 900
"""How often a person's impatience may send a refused password again."""
_FIRST_ACTIVITY = {
    Job.FETCH: Activity.CHECKING,
    Job.DOWNLOAD: Activity.DOWNLOADING,
    Job.ENCODE: Activity.ENCODING,
}


@dataclass
class _Lane:
    """The state of one kind of job, of which one runs at a time."""

    is_wanted: bool = False
    progress: Progress | None = None
    """None unless the job is running."""
    child: subprocess.Popen[bytes] | None = None
    watch: StallWatch | None = None
    outcome: Outcome = field(default_factory=Outcome)

    @property
    def is_busy(self) -> bool:
        return self.is_wanted or self.progress is not None


class Fetcher:
    """Fetches from `start` until `stop`. Its methods return at once, and any thread may call them."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._lanes = {job: _Lane() for job in Job}
        self._changed = threading.Condition()
        self._is_stopped = False
        self._is_asked_for = False
        self._retried_at: list[float] = []
        self._finished_at: float | None = None
        self._early_at: float | None = None
        """A time for the next fetch that is earlier than the usual one."""
        self._has_just_started = True
        """Whether the last fetch was the first after log-in or sleep, when the network may not be up."""
        self._poll_seconds = 60 * AutomationConfig().poll_minutes
        self._revision = secrets.token_hex(4)

    def start(self) -> None:
        self.fetch_now()
        threading.Thread(target=self._keep_time, name="fetch timer", daemon=True).start()
        for job in Job:
            threading.Thread(target=self._serve, args=(job,), name=job.value, daemon=True).start()

    def stop(self) -> None:
        """Ends the jobs that are under way, and waits for their processes. Their finished work is kept."""
        with self._changed:
            self._is_stopped = True
            self._changed.notify_all()
            children = [lane.child for lane in self._lanes.values() if lane.child]
        for child in children:
            stop_service(child)

    def fetch_now(self) -> None:
        """Starts a fetch. If one is under way, another follows it."""
        with self._changed:
            self._is_asked_for = True
            self._want(Job.FETCH)

    def download_models(self) -> None:
        """Starts to download the optional models, unless that is under way. A fetch follows."""
        with self._changed:
            if not self._lanes[Job.DOWNLOAD].is_busy:
                self._lanes[Job.DOWNLOAD].outcome = Outcome()
                self._want(Job.DOWNLOAD)

    def read_state(self) -> FetchState:
        with self._changed:
            fetch, download, encode = (self._lanes[job] for job in (Job.FETCH, Job.DOWNLOAD, Job.ENCODE))
            shown = (
                lane.progress or Progress(_FIRST_ACTIVITY[job])
                for job, lane in self._lanes.items()
                if lane.is_busy
            )
            progress = next(shown, None)
            return FetchState(
                running=progress is not None,
                fetching=fetch.is_busy,
                downloading=download.is_busy,
                activity=progress.activity if progress else None,
                source=progress.source if progress else None,
                done=progress.done if progress else 0,
                total=progress.total if progress else None,
                finished_at=_to_moment(self._finished_at),
                next_at=None if fetch.is_busy else _to_moment(self._find_next_time()),
                error=fetch.outcome.error,
                failing_sources=fetch.outcome.failing_sources,
                download_error=download.outcome.error,
                encoding_error=encode.outcome.error,
                notes=fetch.outcome.notes,
                has_sources=fetch.outcome.has_sources,
                revision=self._revision,
            )

    def _want(self, job: Job) -> None:
        self._lanes[job].is_wanted = True
        self._changed.notify_all()

    def _find_next_time(self) -> float | None:
        usual = self._early_at or (self._finished_at and self._finished_at + self._poll_seconds)
        return min(filter(None, (usual, self._lanes[Job.FETCH].outcome.resumes_at)), default=None)

    def _keep_time(self) -> None:
        """Goes by the wall clock, because the monotonic one stands still during sleep on some systems."""
        last = time.time()
        while not self._is_stopped:
            with suppress(ConfigError):  # The next fetch reports it.
                minutes = load_config(self._home.config_path).automation.poll_minutes
                self._poll_seconds = min(60 * minutes, _LONGEST_POLL_SECONDS)
            with self._changed:
                now = time.time()
                if abs(now - last) > _SLEEP_SECONDS:
                    self._early_at, self._has_just_started = now + _RECONNECT_SECONDS, True
                    for watch in filter(None, (lane.watch for lane in self._lanes.values())):
                        watch.alive_at = now
                due, last = self._find_next_time(), now
                if due and now >= due and not self._lanes[Job.FETCH].is_busy:
                    self._want(Job.FETCH)
                hung = [lane.child for lane in self._lanes.values() if lane.watch and lane.watch.check(now)]
            for child in filter(None, hung):
                stop_service(child)
            time.sleep(_TICK_SECONDS)

    def _serve(self, job: Job) -> None:
        lane = self._lanes[job]
        while True:
            with self._changed:
                self._changed.wait_for(lambda: lane.is_wanted or self._is_stopped)
                if self._is_stopped:
                    return
                lane.is_wanted, lane.progress = False, Progress(_FIRST_ACTIVITY[job])
                # The child starts under the lock, so that `stop` cannot miss it.
                try:
                    child = lane.child = start_child(self._make_order(job), self._locate_log(job))
                except OSError as error:
                    self._finish(job, Outcome(Problem("storage", str(error))))
                    continue
                watch = lane.watch = StallWatch(child.pid, time.time())
            outcome = self._follow(job, child, watch)
            with self._changed:
                self._finish(job, outcome)
            if job is Job.FETCH and not self._is_stopped:
                threading.Thread(target=warm_up, args=(self._home,), name="warm-up", daemon=True).start()

    def _make_order(self, job: Job) -> Order:
        place = (job, self._home.root, self._home.config_path, os.getpid())
        if job is not Job.FETCH:
            return Order(*place)
        last, now = self._lanes[job].outcome, time.time()
        self._retried_at = [
            at for at in self._retried_at if last.is_refused and now - at < _RETRY_SPAN_SECONDS
        ]
        is_retry = self._is_asked_for and len(self._retried_at) < _RETRIES_IN_SPAN
        if is_retry:
            self._retried_at.append(now)
        self._is_asked_for, self._early_at = False, None
        return Order(*place, is_retry, last)

    def _locate_log(self, job: Job) -> Path:
        return self._home.root / "logs" / f"{job.value}.log"

    def _follow(self, job: Job, child: subprocess.Popen[bytes], watch: StallWatch) -> Outcome:
        stopped = phrase("The background work stopped before it was done")
        outcome = Outcome(Problem("crashed", stopped))
        for report in read_reports(child):
            watch.alive_at = time.time()
            if isinstance(report, Progress):
                self._lanes[job].progress = report
            elif isinstance(report, Change):
                self._revision = secrets.token_hex(4)
            else:
                outcome = report
        child.wait()
        if watch.has_stalled:
            hung = phrase("The background work made no progress for half an hour, and was stopped")
            return Outcome(Problem("stalled", hung))
        return outcome

    def _finish(self, job: Job, outcome: Outcome) -> None:
        lane = self._lanes[job]
        lane.progress, lane.child, lane.watch, lane.outcome = None, None, None, outcome
        if job is Job.DOWNLOAD or (job is Job.FETCH and outcome.has_more):
            self._want(Job.FETCH)
        elif job is Job.FETCH:
            self._finished_at = time.time()
            if self._has_just_started and not self._early_at:
                self._has_just_started = False
                if outcome.error and outcome.error.code == "network":
                    self._early_at = self._finished_at + _SOON_SECONDS
            encode = self._lanes[Job.ENCODE]
            if outcome.needs_encoding:
                self._want(Job.ENCODE)
            elif not encode.is_busy:
                encode.outcome = Outcome()


def _to_moment(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(seconds, UTC)
