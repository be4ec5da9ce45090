"""Lists the history of each request, one step for each mail, from which Today shows any day as it was."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date

from lore_pipelines.matters.enums import (
    Doubt,
    ItemKind,
    Party,
    RequestState,
    Standing,
    StepKind,
    TaskStatus,
)
from lore_pipelines.matters.records import RequestStep
from lore_pipelines.matters.requests.tracked_request import Moment, TrackedRequest
from lore_pipelines.matters.review import operations as op
from lore_pipelines.matters.routing import doubts
from lore_pipelines.matters.routing.announcements import Announcements, find_milestones, only_announces
from lore_pipelines.matters.routing.facts import Facts, Mail
from lore_pipelines.matters.routing.filters import Dismissal
from lore_pipelines.matters.routing.folding import fold_doubts
from lore_pipelines.matters.routing.request_context import RequestContext, identify
from lore_pipelines.matters.routing.tasks import match_tasks
from lore_pipelines.matters.routing.titles import clean_subject, title_request

_ENDINGS = {RequestState.ANSWERED: StepKind.ANSWERED, RequestState.WITHDRAWN: StepKind.WITHDRAWN}


def list_steps(facts: Facts, dismissals: Mapping[str, Dismissal]) -> list[RequestStep]:
    context = RequestContext(facts, dismissals)
    tasks: defaultdict[TrackedRequest, list[int]] = defaultdict(list)
    promises: defaultdict[TrackedRequest, list[TrackedRequest]] = defaultdict(list)
    for mail in facts.mail:
        for task, request in match_tasks(facts.snapshot.tasks_of_mail.get(mail.id, ()), mail.requests):
            tasks[_find_first(request)].append(task.id)
        for request in (each for each in mail.requests if each.accepts):
            promises[_find_first(request)].append(request)
    steps, announcements = list[RequestStep](), Announcements(context)
    indebted = set[str]()
    for mail in facts.mail:
        quotes, seen = Counter(each.quote for each in mail.requests), Counter[tuple[str, date | None]]()
        chains, is_in_debt = {}, mail.thread_id in indebted
        if any(each.is_mine and each.latest.state is RequestState.OPEN for each in mail.requests):
            indebted.add(mail.thread_id)
        for request in (each for each in mail.requests if not (each.replaces or each.accepts)):
            is_idle = doubts.is_cover_note(request, mail) or doubts.is_formula(request, is_in_debt)
            is_repeat = only_announces(request, mail) or doubts.is_doubtful_day(request, mail)
            if (is_idle or is_repeat) and request not in tasks:
                continue
            # One sentence may ask for two things. Their dates tell them apart, in any order.
            seen[key := (request.quote, request.due)] += 1
            id = (
                identify(mail, *key, seen[key])
                if quotes[request.quote] > 1
                else identify(mail, request.quote)
            )
            accepted, task_ids = promises.get(request, ()), tuple(tasks.get(request, ()))
            chains[request] = list(_follow(context, id, request, accepted, task_ids))
            chains[request][-1] = _add_reply(context, chains[request][-1], request.latest)
        steps += fold_doubts(
            [chains[each] for each in sorted(chains, key=lambda each: -each.reading.confidence)]
        )
        announcements.read(mail)
    return steps + [step for chain in announcements.chains for step in chain]


def _find_first(request: TrackedRequest) -> TrackedRequest:
    first = request.history[0]
    return first.accepts.history[0] if first.accepts else first


def _list_moments(request: TrackedRequest | None) -> Iterator[Moment]:
    while request:
        yield from (each for each in request.moments if each.state is not RequestState.MOVED)
        request = request.replaced_by


def _follow(
    context: RequestContext,
    id: str,
    request: TrackedRequest,
    promises: Sequence[TrackedRequest],
    task_ids: tuple[int, ...],
) -> Iterator[RequestStep]:
    """Yields a request's steps. A promise to do what it asks is one of them."""
    moments = [*_list_moments(request), *(each for promise in promises for each in _list_moments(promise))]
    mails = {each: context.mail[each] for each in (moment.mail.communication_id for moment in moments)}
    moments.sort(key=lambda each: mails[each.mail.communication_id].sent_at)
    step = _start(context, id, request, list(mails.values()), task_ids)
    is_watched, done = step.standing is Standing.WATCHED, set()
    for at, moment in enumerate(moments):
        mail, reading = mails[moment.mail.communication_id], moment.reading
        ending = _ENDINGS.get(moment.state)
        if ending and _is_kept_open(context, mail, task_ids):
            continue
        if mail.id in done and not ending:
            continue
        done.add(mail.id)
        # A chaser of the request repeats its first date, which a promise may have replaced since.
        is_new = not any(each.reading is reading for each in moments[:at]) if promises else True
        due = step.due if ending or not is_new else reading.due or step.due
        change = ending or (StepKind.MOVED if due != step.due else StepKind.REPEATED)
        step = replace(
            step,
            step=step.step + 1,
            communication_id=mail.id,
            copies=mail.copies,
            sent_at=mail.sent_at,
            change=change if at else StepKind.ASKED,
            quote=moment.words,
            due=due,
            is_urgent=step.is_urgent or moment.is_urgent,
            unclear_date="" if due else reading.unclear_date,
            starts_at=reading.starts_at,
            ends_at=reading.ends_at,
            doubt=None,
            doubted_from=None,
        )
        if ending:
            yield step
            return
        standing = context.find_standing(mail)
        if standing is Standing.OWN and context.is_declined(op.CreateTask("", None), mail, reading.quote):
            standing = Standing.TURNED_DOWN
        if is_watched and standing is not Standing.IGNORED:
            standing = Standing.IGNORED if step.kind is ItemKind.MEETING else Standing.WATCHED
        is_vague = step.kind is ItemKind.MEETING or is_watched or doubts.is_optional(reading.quote)
        doubt = Doubt.BULK if context.is_bulk(mail) else doubts.find_doubt(reading, mail, context.parties)
        doubt = doubt or (Doubt.UNDATED if context.may_be_old(mail) else None)
        is_sure = reading.is_sure and not (doubt or context.is_doubted(mail) or (is_vague and not due))
        step = replace(step, is_sure=step.is_sure or is_sure, standing=standing)
        if not step.is_sure:
            step = replace(step, doubt=doubt)
        elif not (due or at) and (lapse := doubts.find_lapse(reading, mail)):
            step = replace(step, doubt=Doubt.PASSED, doubted_from=lapse)
        yield step


def _add_reply(context: RequestContext, last: RequestStep, request: TrackedRequest) -> RequestStep:
    """A reply that may be the answer makes a request unsure, unless it has a day to keep."""
    reply = context.mail.get(request.replied_by or "")
    if not reply or last.due or last.change in _ENDINGS.values() or reply.sent_at < last.sent_at:
        return last
    return replace(
        last,
        doubt=Doubt.REPLIED,
        doubted_from=reply.sent_at,
        reply_mail=reply.id,
        reply_quote=request.reply_quote,
    )


def _is_kept_open(context: RequestContext, mail: Mail, task_ids: Sequence[int]) -> bool:
    """Tells whether a person has rejected the proposal that this mail completes the request's Task."""
    endings = (op.CompleteTask(id, "", TaskStatus.DONE) for id in task_ids)
    is_rejected = context.find_standing(mail) is Standing.TURNED_DOWN
    return any(is_rejected or context.is_declined(each, mail) for each in endings)


def _start(
    context: RequestContext,
    id: str,
    request: TrackedRequest,
    chain: Sequence[Mail],
    task_ids: tuple[int, ...],
) -> RequestStep:
    """Returns what all steps of a request have in common."""
    mail, mine = chain[0], context.parties.mine
    sides = (
        (request.askers, request.doers) if request.owed_by is Party.ME else (request.doers, request.askers)
    )
    people = (*sides[0], *mail.reading.to, *sides[1])
    party = next((each for each in people if each and each not in mine), mail.reading.sender)
    outsider = context.find_outsider((request.reading.author, *people))
    project, matter = context.find_place(chain, request.quote, request.reading.topic)
    is_watched = request.owed_by is Party.OTHER and mine.isdisjoint(request.askers)
    milestones = context.snapshot.milestones.get(matter or "", ())
    return RequestStep(
        request_id=id,
        first_mail=mail.id,
        step=-1,
        communication_id=mail.id,
        copies=(),
        sent_at=mail.sent_at,
        change=StepKind.ASKED,
        quote=request.quote,
        due=None,
        is_urgent=False,
        is_sure=False,
        standing=Standing.WATCHED if is_watched else Standing.OWN,
        kind=ItemKind(request.reading.kind),
        owed_by=request.owed_by,
        title=title_request(request, mail, context.snapshot.projects),
        subject=clean_subject(mail.reading.subject),
        party=party,
        party_name=context.name_party(party, mail),
        outsider=outsider,
        outsider_name=context.name_party(outsider, mail),
        signed_company=context.find_signed_company(outsider, mail),
        project_code=project,
        matter_code=matter,
        task_ids=task_ids,
        milestone_ids=find_milestones(milestones, request, mail),
        sender="" if mail.is_own else mail.reading.sender,
        is_one_way=context.is_one_way(mail, is_sure=request.reading.is_sure),
    )
