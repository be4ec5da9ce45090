"""Saves a git source, given that its folder may hold a known repository that has moved, or a clone of one."""

from collections.abc import Container
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path

from lore_pipelines.decisions.corrections import list_corrected_repositories, read_corrections
from lore_pipelines.decisions.git.remotes import find_site
from lore_pipelines.decisions.git.repository import Repository
from lore_pipelines.decisions.identities import Identity, read_identities, save_identity
from lore_pipelines.decisions.inputs import find_source
from lore_pipelines.decisions.records import COMMITS, SITES
from lore_pipelines.decisions.report.earlier import USUAL_FOLDER, read_earlier_report
from lore_pipelines.errors import InputError, StorageError
from lore_pipelines.home import Home
from lore_pipelines.sources import Family, Source, list_sources, save_source


def save_repository(home: Home, source: Source, *, is_named: bool = False) -> Source:
    """A repository that has moved keeps its source. A clone gets its own, which shares the corrections.

    Unless the user chose the name, one that belongs to another repository gets a number.
    """
    sources = {each.name: each for each in list_sources(home, Family.GIT)}
    here = {name: each for name, each in sources.items() if each.location == source.location}
    if here and not is_named and source.name not in here:
        known = next(iter(here.values()))
        source = replace(known, project=source.project or known.project)
    if source.name in here:
        save_source(home, source)
        return source

    repository, stored = Repository.open(Path(source.location)), read_identities(home)
    # Corrections outlast the source that they are stored under.
    originals = (each.original for each in stored.values() if each.original != each.repository)
    taken = {*sources, *list_corrected_repositories(home), *originals}
    identities = [_identify(home, stored.get(name, Identity(name, name))) for name in sorted(taken)]
    related = [each for each in identities if _is_related(home, repository, each)]
    head = repository.resolve()
    clones = sorted(
        (each for each in related if not _is_fork(repository, each)),
        key=lambda each: (head not in each.landmarks, each.repository != each.original),
    )
    if is_named:
        # The user's word is enough for a fork, for a removed source, and if there is nothing to compare with.
        named = (each for each in identities if each.repository == source.name)
        heirs = [
            each for each in named if each in related or not each.landmarks or source.name not in sources
        ]
    else:
        heirs = clones
    for identity in heirs:
        former = sources.get(identity.repository)
        if former is None or _has_left(former, identity):
            project = source.project or (former.project if former else None)
            source = replace(source, name=identity.repository, project=project)
            save_source(home, source, may_move=True)
            return source

    source = source if is_named else replace(source, name=_find_free_name(source.name, taken))
    save_source(home, source)
    if clones and clones[0].repository not in stored:
        save_identity(home, replace(clones[0], landmarks=()))
    save_identity(home, Identity(source.name, clones[0].original if clones else source.name))
    return source


def _find_free_name(wanted: str, taken: Container[str]) -> str:
    names = (wanted[:70] + (f"-{number}" if number > 1 else "") for number in count(1))
    return next(name for name in names if name not in taken)


def _identify(home: Home, identity: Identity) -> Identity:
    """Adds the corrected commits to the landmarks, and what the lake has if an older release read it last."""
    name, landmarks, site = identity.repository, list(identity.landmarks), identity.site
    if not landmarks:
        with suppress(StorageError):
            shas = home.lake.read_arrow(COMMITS, name, ["sha"])["sha"].to_pylist()
            landmarks, site = shas[-1:] + shas[:1], next((s.url for s in home.lake.read(SITES, name)), None)
    landmarks += [sha for each in read_corrections(home, name) for sha in each.seen.commits[:1]]
    return replace(identity, landmarks=landmarks, site=site)


def _has_landmark(repository: Repository, identity: Identity) -> bool:
    shas = "".join(f"{sha}\n" for sha in identity.landmarks).encode()
    if not repository.is_partial():
        return " commit " in repository.ask("cat-file", "--batch-check", stdin=shas)
    # In a partial clone git gives up at the first object that it lacks.
    return any(map(repository.resolve, identity.landmarks))


def _is_related(home: Home, repository: Repository, identity: Identity) -> bool:
    if _has_landmark(repository, identity):
        return True
    # If every commit was rewritten as well, the files that `extract` left there still name the source.
    report = read_earlier_report(repository.root / USUAL_FOLDER)
    if report is None or report.summary.repository != identity.repository:
        return False
    corrected = {id for each in read_corrections(home, identity.repository) for id in each.ids}
    return report.summary.head in identity.landmarks or any(d.id in corrected for d in report.decisions)


def _is_fork(repository: Repository, identity: Identity) -> bool:
    """Tells whether both are on a server, and none of the repository's remotes is the known one."""
    sites = {_strip_scheme(site) for url in repository.remotes if (site := find_site([url]))}
    return bool(sites and identity.site and _strip_scheme(identity.site) not in sites)


def _strip_scheme(site: str) -> str:
    return site.partition("://")[2].casefold()


def _has_left(source: Source, identity: Identity) -> bool:
    """Tells whether the source's folder is gone, or now holds another repository."""
    try:
        repository = find_source(source)
    except InputError:
        return False
    return repository is None or bool(identity.landmarks and not _has_landmark(repository, identity))
