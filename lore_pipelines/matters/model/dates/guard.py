"""Makes an expression unclear if the words beside it change its meaning and were not understood."""

from dataclasses import replace

from lore_pipelines.matters.model.dates.forms import Expression
from lore_pipelines.matters.model.dates.words import compile_pattern, match_after, match_before

_SOME_TIME = (
    r"(?:(?<![a-z])(?:a few|a couple(?: of)?|several|some|the(?: first| last)?) "
    r"|(?:\b[a-z]{3,9} \()?COUNT\)?[ -]?)"
    r"(?:working |business |calendar |work ?)?(?:day|week|month|fortnight|hour)s?"
)
_ZH_EVENT = r"[^\W请在于要需须应的]{1,6}"
# These hold beside every form. Each entry has the patterns for the words before, and for those after.
_ANY = (
    r"(?<![a-z])(?:every|each) |(?:[每次隔当]个?[年月周]?|[农阴]历)的?|(?:ZH_NUMBER ?|[下上]个?)月份?的?"
    rf"|(?:{_SOME_TIME}|\b(?:days|weeks|months)|WEEKDAY) (?:RELATION) DATED_EVENT",
    r",? (?:of )?(?:each|every) (?:year|month|week|quarter)| (?:plus|minus|\+) ?LENGTH"
    r"|(?<=the month) (?:RELATION|of) ANCHOR"
    r"|的?(?:[之以]?[前后])的?(?:几|数|第|最后一)[^\W的]{0,3}?(?:[天日]|ZH_WEEK(?:ZH_WEEKDAY)?)",
)
_PERIOD_AFTER = (
    r"(?<!this week)(?<!next week)(?<!last week)(?<!this month)(?<!next month)"
    r" (?:RELATION|of(?! course)) ANCHOR"
)
_NEIGHBOURS = {
    "weekday": (
        rf"(?<![a-z])QUALIFIER |(?:{_ZH_EVENT}[前后]的?|ZH_MONTH的?)?"
        r"(?:倒数)?(?:第ZH_NUMBER|最后一|那一?|头一)[个周]的?"
        rf"|{_ZH_EVENT}(?:[前后]|ZH_WEEK)的|[春庆午秋]?(?:节|年|假期?)[前后]|\bweeks?(?:'s|,| on) ?",
        r" of (?!course)ANCHOR|,? (?:in |during )?(?:the |that )?(?:(?:following|same|next) )?"
        r"(?:(?<=in )MONTH\b(?! ?\d)|(?<!day )(?<!, )week\b|(?<=next )(?:month|year))| week\b| in LENGTH"
        r"|,? the ORDINAL(?! thing)| \d\d?\.\d\d?\b(?! ?[ap]\.?m)",
    ),
    "period": (
        rf"{_ZH_EVENT}(?:[前后]|起|算起)的?",
        r"(?:'s?)?(?: time)? (?:(?:RELATION|of|from|upon|once) ANCHOR|aro\b|net\b)| and a half",
    ),
    "week": (None, _PERIOD_AFTER),
    "calendar_week": (rf"{_ZH_EVENT}[前后]的?|项目的?", _PERIOD_AFTER),
    "full_date": (r"\d{4}/", r",? (?:nineteen|two thousand)\b"),
    "day_of_month": (None, r" of ANCHOR"),
    "near_day": (r"[当那次隔][天日]|第二天", None),
    "end_of_month": ("LENGTH ", rf"{_PERIOD_AFTER}| in which"),
    "end_of_quarter": (r"财年的?|\bfiscal ", rf"{_PERIOD_AFTER}| fy ?\d*"),
    "end_of_year": (r"财|\b(?:fiscal|financial) ", _PERIOD_AFTER),
    "eve": (None, r"(?:'s)? (?:day|week|party|break|holidays?|shutdown)\b"),
}
# "Friday before the audit" and "3pm on the day of the visit" count from the event, but "tomorrow" never does.
_LOOSE_AFTER = {
    "weekday": r" (?:RELATION)\b(?! (?:WITHIN_DAY))(?: ANCHOR)?",
    "near_day": r",? (?:on |of )?(?:the|that) (?:[a-z]+ ){0,2}?(?:day|date|morning)\b"
    r"| (?:RELATION|of) (?!WITHIN_DAY)ANCHOR",
}
# These have no date in them, and count from something that the sentence does not date.
_UNANCHORED = (
    rf"{_SOME_TIME} (?:(?:RELATION)\b(?: ANCHOR)?|(?:later|earlier|prior|beforehand|in advance|aro)\b)"
    r"|LENGTH from (?:the )?(?:date|receipt|order|po|invoice|award|approval|signing|delivery)\b"
    r"|\bthe (?:following|next|previous|preceding|same) (?:working |business )?(?:day|week|month)\b"
    r"|\b(?:with)?in (?:the next )?(?:a few|few|a couple(?: of)?|couple(?: of)?|several) (?:day|week)s"
    r"|\b(?:by|before|until) (?:MONTH(?:YEAR)?|next month)(?=PHRASE_END)"
    rf"|{_ZH_EVENT}(?<![然最目])[前后]的?第?ZH_SPAN(?<![月年h])|提前ZH_SPAN"
)


def guard(found: list[Expression], sentence: str) -> list[Expression]:
    """Returns the expressions in order, with the unclear ones widened over their qualifiers and merged."""
    checked = [_check(each, sentence) for each in found]
    if compile_pattern("day|week|month|fortnight|hour|by |before|until|[前后]").search(sentence):
        taken = bytearray(len(sentence))
        for each in checked:
            taken[each.start : each.end] = b"\1" * (each.end - each.start)
        for match in compile_pattern(_UNANCHORED).finditer(sentence):
            if not any(taken[match.start() : match.end()]):
                checked.append(Expression(*match.span(), "period", ()))
    merged: list[Expression] = []
    for each in sorted(checked, key=lambda each: each.start):
        if merged and each.start < merged[-1].end:
            merged[-1] = replace(merged[-1], end=max(each.end, merged[-1].end), days=())
        else:
            merged.append(each)
    return merged


def _check(expression: Expression, sentence: str) -> Expression:
    start, end = expression.start, expression.end
    own_before, own_after = _NEIGHBOURS.get(expression.form, (None, None))
    loose_after = _LOOSE_AFTER.get(expression.form) if expression.is_loose else None
    if expression.form == "period":
        if words := match_after(" (?:of|from|after|following) THIS_MAIL", sentence, end):
            return replace(expression, end=words.end())
        if match_before("ZH_THIS_MAIL", sentence, start):
            own_before = None
    if expression.form == "weekday" and expression.is_loose and sentence.endswith("the ", 0, start):
        loose_after = r" (?:RELATION)\b(?: ANCHOR)?"
    before = [match_before(pattern, sentence, start) for pattern in (_ANY[0], own_before) if pattern]
    after = [match_after(pattern, sentence, end) for pattern in (_ANY[1], own_after, loose_after) if pattern]
    if not any(before) and not any(after):
        return expression
    start = min((words.start() for words in before if words), default=start)
    end = max((words.end() for words in after if words), default=end)
    return replace(expression, start=start, end=end, days=())
