"""Gives the IDs from before a rewrite to the findings that now state the same decisions.

A commit gives one decision. If several corrected ones were squashed into it, one of them is its heir, and
the linker keeps the others apart, as their corrections saw them.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import pyarrow as pa
from pyarrow import compute

from lore_pipelines.decisions import reasons
from lore_pipelines.decisions.corrections import Correction, Review, read_corrections
from lore_pipelines.decisions.findings import Factor, Finding
from lore_pipelines.decisions.graph import SourceKind, make_id
from lore_pipelines.decisions.parsers.keywords import compile_group
from lore_pipelines.decisions.parsers.messages import find_declared, parse_message, to_keywords
from lore_pipelines.decisions.records import COMMITS, FINDINGS, PASSAGES
from lore_pipelines.decisions.rewrites.sketches import Trace, make_commit_id, read_traces
from lore_pipelines.decisions.rewrites.squashes import SQUASH_TITLE, Piece, measure_overlap, split_message
from lore_pipelines.home import Home
from lore_pipelines.storage.arrow_rows import is_among
from lore_pipelines.storage.duck import query
from lore_pipelines.text.sentences import shorten, split_sentences

_WAS_COMMITTED = """
SELECT 1 FROM (SELECT unnest(changes) AS change FROM commits) WHERE change.path = $path LIMIT 1
"""


@dataclass(eq=False)
class _Claimant:
    """A corrected decision that went into a commit, or all the uncorrected ones together."""

    correction: Correction | None
    traces: list[Trace] = field(default_factory=list)
    pieces: list[Piece] = field(default_factory=list)
    """The parts of the new message that state it."""

    @property
    def is_dismissed(self) -> bool:
        return self.correction is not None and self.correction.review is Review.DISMISSED

    def measure_likeness(self, words: set[str]) -> float:
        return max((measure_overlap(to_keywords(t.sketch.message), words) for t in self.traces), default=0)


@dataclass(frozen=True)
class _Heir:
    """Which decision a rewritten commit states."""

    ids: tuple[str, ...]
    piece: Piece | None
    """The part of a squashed message that states it, if the rest must be left out."""
    files: frozenset[str]
    """The files that its own commits changed, if other decisions went into the commit too."""

    def bestow(self, finding: Finding) -> Finding:
        if self.piece:
            files = tuple(path for path in finding.files if path in self.files)
            finding = replace(_narrow(finding, self.piece), files=files or finding.files)
        return replace(finding, names=(*finding.names, *self.ids))


def add_former_ids(home: Home, name: str, findings: pa.Table) -> pa.Table:
    """Returns the findings in their order, with the IDs that they inherit among their `names`."""
    corrections, rewritten = read_corrections(home, name), defaultdict(list)
    for trace in read_traces(home, name, only_rewritten=True).values():
        if trace.sketch.ids:
            rewritten[f"commit:{trace.successor}"].append(trace)
    changed = dict(_find_renamed(home, name, findings, corrections))
    added: list[Finding] = []
    if rewritten:
        shas = [key.removeprefix("commit:") for key in rewritten]
        rows = home.lake.read_arrow(COMMITS, name, ["sha", "message"], ("sha", shas)).to_pylist()
        by_id = {id: correction for correction in corrections for id in correction.ids}
        heirs = {
            key: heir
            for row in rows
            if (
                heir := _find_heir(
                    row["sha"], row["message"], rewritten[key := f"commit:{row['sha']}"], by_id
                )
            )
        }
        found = _select(findings, is_among(findings["key"], heirs))
        changed |= {place: heirs[finding.key].bestow(finding) for place, finding in found.items()}
        # A decision that was found in one message may go unnoticed among the others of a squash.
        missed = {key for key, heir in heirs.items() if heir.piece} - {each.key for each in found.values()}
        unread = PASSAGES.to_records(home.lake.read_arrow(PASSAGES, name, match=("source", sorted(missed))))
        explained = (Factor(reasons.EXPLAINED_COMMIT(), 60),)
        added = [heirs[each.key].bestow(replace(each, factors=explained, text="")) for each in unread]
    if not changed and not added:
        return findings
    moved = {place: len(findings) + len(added) + number for number, place in enumerate(changed)}
    both = pa.concat_tables([findings, FINDINGS.to_arrow([*added, *changed.values()])])
    return both.take([moved.get(place, place) for place in range(len(findings) + len(added))])


def _select(findings: pa.Table, is_wanted: pa.ChunkedArray) -> dict[int, Finding]:
    places = compute.indices_nonzero(is_wanted.combine_chunks()).to_pylist()
    return dict(zip(places, FINDINGS.to_records(findings.filter(is_wanted)), strict=True))


def _find_heir(
    sha: str, message: str, traces: Sequence[Trace], by_id: Mapping[str, Correction]
) -> _Heir | None:
    uncorrected = _Claimant(None)
    claimants: dict[Correction | None, _Claimant] = {None: uncorrected}
    for trace in traces:
        correction = next((by_id[id] for id in (trace.id, *trace.sketch.ids) if id in by_id), None)
        claimants.setdefault(correction, _Claimant(correction)).traces.append(trace)
    _deal_pieces(split_message(message), list(claimants.values()))
    # What a person did to the rewritten commit's own decision settles which one that is.
    own = by_id.get(make_commit_id(sha))
    heir = claimants.get(own, uncorrected) if own else _choose_heir(message, list(claimants.values()))
    if heir is None:
        return None
    is_shared = any(claimant.pieces for claimant in claimants.values() if claimant is not heir)
    # A new title of an uncorrected decision is news, unless it is the one that git writes.
    is_retitled = bool(heir.pieces) and not message.startswith(heir.pieces[0].subject)
    is_narrowed = is_shared or (is_retitled and (heir.correction or message.startswith(SQUASH_TITLE)))
    piece = heir.pieces[0] if heir.pieces and is_narrowed else None
    unsquashed = (t.sketch for t in heir.traces if is_shared and len(split_message(t.sketch.message)) == 1)
    files = frozenset(path for sketch in unsquashed for path in sketch.files)
    return _Heir(tuple(trace.id for trace in heir.traces), piece, files)


def _deal_pieces(pieces: Sequence[Piece], claimants: Sequence[_Claimant]) -> None:
    """Gives each claimant the pieces that were its messages. The first one stands for the uncorrected."""
    offers = []
    for claimant in claimants:
        for trace in claimant.traces:
            former = split_message(trace.sketch.message)
            for old, new in ((old, new) for old in former for new in pieces if old.subject == new.subject):
                # Of two commits with one subject the body decides, and an original goes before a squash.
                rank = measure_overlap(old.body_words | new.body_words, old.body_words & new.body_words)
                is_stated = len(former) == 1 or claimant.correction or _list_reasons(new)
                offers += [((-rank, len(former)), claimant, old, new)] if is_stated else []
    left, served = list(pieces), set()
    for _, claimant, old, new in sorted(offers, key=lambda offer: offer[0]):
        if new in left and (claimant, old.subject) not in served:
            left.remove(new)
            served.add((claimant, old.subject))
            claimant.pieces.append(new)
    # A first piece that was no commit's message introduces the others, as a pull request's title does.
    if any(claimant.pieces for claimant in claimants[1:]):
        is_introduced = pieces[0] in left
        claimants[0].pieces += filter(_list_reasons, left[is_introduced:])


def _choose_heir(message: str, claimants: Sequence[_Claimant]) -> _Claimant | None:
    """Prefers a decision that nobody corrected, as the others outlast their commits, and then a kept one."""
    if stated := [claimant for claimant in claimants if claimant.pieces]:
        return min(stated, key=lambda claimant: claimant.is_dismissed)
    words, (uncorrected, *corrected) = to_keywords(message), claimants
    likest = max(claimants, key=lambda claimant: claimant.measure_likeness(words))
    if likest.measure_likeness(words) >= 0.8:
        return likest
    # The message is new, so it speaks for all that went into the commit.
    if uncorrected.traces:
        return uncorrected
    heir = min(corrected, key=lambda claimant: (claimant.is_dismissed, -claimant.measure_likeness(words)))
    share = sum(max(trace.share for trace in claimant.traces) for claimant in corrected)
    return heir if share >= 0.5 or heir.measure_likeness(words) >= 0.4 else None


def _list_reasons(piece: Piece) -> list[str]:
    sentences = split_sentences(parse_message(piece.subject, piece.body).body)
    return [sentence for sentence in sentences if compile_group("cues")["reason"].search(sentence)]


def _narrow(finding: Finding, piece: Piece) -> Finding:
    """Returns a squashed commit's finding with only what one of its messages says."""

    def is_said(text: str | None) -> bool:
        return measure_overlap(to_keywords(text or ""), piece.words) >= 0.9

    message = parse_message(piece.subject, piece.body)
    declared = find_declared(finding, message)
    said = " ".join(filter(is_said, split_sentences(finding.context))) or " ".join(_list_reasons(piece))
    return replace(
        finding,
        title=message.title,
        choice=finding.choice if is_said(finding.choice) else message.title,
        context=declared.context if declared else shorten(said, 600),
        alternatives=tuple(each for each in finding.alternatives if is_said(each.option)),
        trade_offs=tuple(each for each in finding.trade_offs if is_said(each.gain or each.cost)),
    )


def _find_renamed(
    home: Home, name: str, findings: pa.Table, corrections: Sequence[Correction]
) -> Iterator[tuple[int, Finding]]:
    """Yields the documents and comments whose ID changed as a rewrite gave their file another first path."""
    written = [each for each in corrections if each.seen.kind in (SourceKind.DOC, SourceKind.COMMENT)]
    if not written:
        return
    candidates = _select(findings, compute.match_substring_regex(findings["source"], "^(?:doc|comment):"))
    known = {make_id(key) for each in candidates.values() for key in (each.key, *each.names)}
    for correction in (each for each in written if known.isdisjoint(each.ids)):
        alike = [(place, each) for place, each in candidates.items() if _has_same_words(correction, each)]
        path = _to_path(correction.seen.source)
        in_place = [(place, each) for place, each in alike if _to_path(each.source) == path]
        # If the history has the old path, the file was deleted, and the same words elsewhere are a copy.
        if alike and not in_place:
            commits = home.lake.read_arrow(COMMITS, name, ["changes"])
            in_place = [] if len(query(_WAS_COMMITTED, commits=commits, path=path)) else alike
        if len(in_place) == 1:
            place, finding = in_place[0]
            yield place, replace(finding, names=(*finding.names, *correction.ids))


def _has_same_words(correction: Correction, finding: Finding) -> bool:
    seen, edited = correction.seen, correction.edit.select() if correction.seen.review else {}
    if seen.kind is not finding.kind:
        return False
    if "title" not in edited:
        return seen.title == finding.title
    fields = {"choice", "context"} - edited.keys()
    return bool(fields) and all(getattr(seen, field) == getattr(finding, field) for field in fields)


def _to_path(source: str) -> str:
    kind, _, place = source.partition(":")
    return place.partition("#")[0] if kind == SourceKind.DOC else place.rpartition(":")[0]
