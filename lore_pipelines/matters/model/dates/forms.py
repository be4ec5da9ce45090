"""The ways in which a date is written, each with the function that resolves it."""

import re
from calendar import monthrange
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta

_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_WEEKDAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"]
_UNITS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_NUMBERS = {
    **{word: place for place, word in enumerate(_UNITS, 1)},
    "a": 1,
    "an": 1,
    "another": 1,
    "fourteen": 14,
    "fifteen": 15,
    "twenty": 20,
    "thirty": 30,
    "twenty-four": 24,
    "forty-eight": 48,
    "seventy-two": 72,
}
_DIGITS = "一二三四五六七八九"
_MONDAY, _WEDNESDAY, _FRIDAY = 0, 2, 4
# The Spring Festival follows the lunar calendar, so there is no short rule for its date.
_SPRING_FESTIVALS = (
    *((2023, 1, 22), (2024, 2, 10), (2025, 1, 29), (2026, 2, 17), (2027, 2, 6), (2028, 1, 26), (2029, 2, 13)),
    *((2030, 2, 3), (2031, 1, 23), (2032, 2, 11), (2033, 1, 31), (2034, 2, 19), (2035, 2, 8)),
)
_HOLIDAYS = {"christmas": (12, 25), "new_year": (1, 1), "labour": (5, 1), "national": (10, 1)}
_PIECES = {
    "MONTH": r"(?<![a-z])(?P<month>jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?"
    r"|may(?! (?:be|have|need|not|also|require|take|still)\b)|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)(?![a-z])\.?",
    "WEEKDAY": r"(?<![a-z])(?P<weekday>(?:mon|tues|wednes|thurs|fri|satur|sun)day"
    r"|mon|tues?|wed|thu(?:rs?)?|fri)(?![a-z])",
    "DAY": r"(?<![\d.:])(?P<day>\d{1,2})(?:st|nd|rd|th)?(?![\da-z%]|[.,:]\d{1,3}(?!\d))",
    "YEAR": r"[, -]+(?P<year>20\d\d)(?!\d)",
    "COUNT": rf"(?<![\d.a-z])(?:\d{{1,3}}|{'|'.join(_NUMBERS)})",
    "SPAN": r"(?P<working>working |business |work ?)?(?:calendar )?"
    r"(?P<unit>days?|weeks?|wks?|fortnight|months?|hours?|hrs?|h)\b",
    "NUMBER": rf"(?:\d{{1,3}}|[{_DIGITS}两十]{{1,3}})",
    "ALONE": r"(?<![a-z\d./#$€¥±φ-])",
    "NO_UNIT": r"(?![\d/%\"°]|[.-]\d"
    r"|\s?(?:mm|cm|kg|in(?:ch)?\b|pcs|parts|npt|unc|usd|eur|rmb|元|件|万|倍|的|英?寸"
    r"|(?:hex|bolt|screw|nut|stud|rod|bar|tube|pipe|plate|hole|thread|thick|dia|od)s?\b))",
    "END": r"(?:(?<![a-z])end(?: of|-of-| )?|last day of|close of) ?(?:the )?",
}

_Resolver = Callable[[re.Match[str], date], date]
_FORMS: list[tuple[re.Pattern[str], _Resolver]] = []


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    day: date
    form: str
    """How the date was written, such as `weekday` or `full_date`. It is the name of its resolver."""

    @property
    def is_period(self) -> bool:
        """Whether this is a length of time ("within 3 days"), which may also be a lead time or a term."""
        return self.form == "period"


def find_matches(sentence: str, today: date) -> Iterator[Mention | tuple[int, int]]:
    """Yields every match of every form, or only its span if it names a day that does not exist."""
    for pattern, resolve in _FORMS:
        form = resolve.__name__.removeprefix("_resolve_")
        for match in pattern.finditer(sentence):
            try:
                yield Mention(*match.span(), resolve(match, today), form)
            except (ValueError, OverflowError):
                # Figures such as 31/45 only look like a date.
                if form == "full_date":
                    yield match.span()


def _resolves(*forms: str) -> Callable[[_Resolver], _Resolver]:
    """Registers a resolver for the patterns, in which each upper-case word stands for one of `_PIECES`."""

    def register(resolve: _Resolver) -> _Resolver:
        for form in forms:
            _FORMS.append((re.compile(re.sub(r"[A-Z_]{3,}", lambda name: _PIECES[name[0]], form)), resolve))
        return resolve

    return register


def _to_number(word: str) -> int:
    if word.isdigit():
        return int(word)
    if word[:3] in _MONTHS:
        return _MONTHS.index(word[:3]) + 1
    if word.isascii():
        return _NUMBERS[word]
    tens, ten, units = word.replace("两", "二").rpartition("十")
    return (10 * (_DIGITS.index(tens) + 1) if ten else 0) + (_DIGITS.index(units) + 1 if units else 0)


def _place_in_year(month: int, day: int, today: date) -> date:
    """Chooses the year of a date that has none: it is past if within the last six months, else to come."""
    earliest = today - timedelta(days=183)
    return date(earliest.year + ((month, day) < (earliest.month, earliest.day)), month, day)


def _add_months(today: date, months: int, day: int) -> date:
    year, month = divmod(today.year * 12 + today.month - 1 + months, 12)
    return date(year, month + 1, min(day, monthrange(year, month + 1)[1]))


def _count_shift(word: str | None) -> int:
    """Returns how many weeks or months away "next", "last", 下下 or 上 is."""
    word = word or ""
    return word.count("next") + word.count("下") - word.count("last") - word.count("上")


@_resolves(
    r"(?<![a-z\d-])(?P<year>20\d\d)(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)(?![\d-])",
    r"(?:(?P<year>20\d\d) ?年 ?)?(?P<month>NUMBER) ?月 ?(?P<day>NUMBER)(?: ?[日号]|(?= ?(?:之?前|[,。(]|$)))",
    r"MONTH ?(?:the )?DAY(?:YEAR)?",
    r"DAY\.?(?: of |[ -])?MONTH(?:YEAR)?",
)
def _resolve_full_date(match: re.Match[str], today: date) -> date:
    month, day = _to_number(match["month"]), _to_number(match["day"])
    return date(int(match["year"]), month, day) if match["year"] else _place_in_year(month, day, today)


@_resolves(
    r"ALONE(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)(?P<year>20\d\d|[2-4]\d)NO_UNIT",
    r"ALONE(?P<first>\d\d?)/(?P<second>\d\d?)(?P<year>)NO_UNIT",
    # 3.15 is more often a price or a size, so it needs a word that makes it a day.
    r"ALONE(?P<first>\d\d?)[.-](?P<second>\d\d?)(?P<year>)(?:[日号]|(?= ?[之以]?前))",
    r"ALONE(?P<first>[0-3]\d)\.(?P<second>0[1-9]|1[0-2])(?P<year>)\.NO_UNIT",
)
def _resolve_figures(match: re.Match[str], today: date) -> date:
    """Resolves 4/5 to whichever date comes sooner, because countries differ on whether the day is first."""
    first, second = int(match["first"]), int(match["second"])
    year = match["year"] and 2000 + int(match["year"]) % 100
    days = []
    for month, day in ((first, second), (second, first)):
        with suppress(ValueError):
            days.append(date(year, month, day) if year else _place_in_year(month, day, today))
    return min(days, key=lambda day: abs((day - today).days) * (4 if day < today else 1))


@_resolves(
    r"(?P<shift>下个?月|上个?月|本月|这个?月)? ?(?<![\d第a-z周期拜-])(?P<day>NUMBER) ?"
    r"(?:号(?![线机楼门库仓模位孔尺发票文图件箱])|日(?![内用产]|[之以]内))",
    r"(?:the |(?<=day )|(?<=by ))(?P<day>\d\d?)(?:st|nd|rd|th)(?:(?: of)? (?P<shift>this|next) month"
    r"|(?= ?(?:[^a-z ]|$"
    r"|(?:at|so|or|please|pls|if|and|to|for|as|in|is|would|works|then|but|we|i|latest"
    r"|now|instead|because|with|noon|eod|cob)\b)))",
)
def _resolve_day_of_month(match: re.Match[str], today: date) -> date:
    day = _to_number(match["day"])
    if day > 31:
        raise ValueError(day)
    return _add_months(today, _count_shift(match["shift"]) if match["shift"] else day < today.day, day)


@_resolves(
    r"(?:(?P<shift>next|this|last|coming) (?P<week>week,? (?:on |by )?)?)?WEEKDAY",
    r"WEEKDAY,? (?:of )?(?P<shift>next|this|last) (?P<week>week)",
    r"(?P<shift>下+|上|本|这)?个?(?<![每两一二三四\d])(?P<week>周|星期|礼拜)(?P<weekday>[一二三四五六日天])(?![次些]|下(?![班午]))",
)
def _resolve_weekday(match: re.Match[str], today: date) -> date:
    name = match["weekday"][:3]
    weekday = _WEEKDAYS.index(name) if name.isascii() else "一二三四五六日".index(name.replace("天", "日"))
    ahead, shift = weekday - today.weekday(), _count_shift(match["shift"])
    is_pinned = shift or (match["shift"] and match["week"])
    return today + timedelta(days=ahead + 7 * shift if is_pinned else ahead % 7)


@_resolves(
    r"(?:END)?(?P<shift>this|next) week(?:'s end)?",
    r"END(?P<shift>)week|\beow\b|(?<=before )the week(?:end| is out)|(?<=within )the week|周末(?=之?前)",
    r"(?:mid-?|middle of |early |(?:beginning|start) of )(?:the )?(?P<shift>next |this )?week",
    r"(?P<shift>下+|本|这)个?(?:周|星期|礼拜)(?:[内末中]|初(?![步稿版]))?",
)
def _resolve_week(match: re.Match[str], today: date) -> date:
    """Resolves a week to its Friday, or to its Monday or Wednesday for its start or its middle."""
    last = _WEDNESDAY if re.search("^mid|中$", match[0]) else _FRIDAY
    if re.search("^(?:early|beginning|start)|初$", match[0]):
        last = _MONDAY
    return max(today, today + timedelta(days=last - today.weekday() + 7 * _count_shift(match["shift"])))


@_resolves(
    r"(?:END)?(?<![a-z])(?:cw|kw|wk|(?:calendar )?week) ?(?P<week>\d\d?)(?![\d%])", r"第 ?(?P<week>\d\d) ?周"
)
def _resolve_calendar_week(match: re.Match[str], today: date) -> date:
    week, (year, this_week, _) = int(match["week"]), today.isocalendar()
    return date.fromisocalendar(year + round((this_week - week) / 53), week, _FRIDAY + 1)


@_resolves(
    r"END(?P<shift>this |next )?month|month[- ]end|\beom\b|the month is out|(?<=within )(?:this|the) month",
    r"(?P<shift>下|上|本|这)?个?月[底末]",
    r"(?P<shift>本|这个?|下个?)月之?内",
)
def _resolve_end_of_month(match: re.Match[str], today: date) -> date:
    return _add_months(today, _count_shift(match["shift"]), 31)


@_resolves(
    r"last (?:working|business) day of (?:MONTH|(?:the )?(?P<shift>this |next )?month)",
    r"(?P<month>NUMBER)月(?P<shift>)的?最后一个工作日",
)
def _resolve_last_working_day(match: re.Match[str], today: date) -> date:
    within = _place_in_year(_to_number(match["month"]), 15, today) if match["month"] else today
    last = _add_months(within, _count_shift(match["shift"]), 31)
    return last - timedelta(days=max(0, last.weekday() - _FRIDAY))


@_resolves(r"(?:mid-?|middle of )(?:the )?(?P<shift>next |this )?month", r"(?P<shift>下|本|这)?个?月中旬?")
def _resolve_middle_of_month(match: re.Match[str], today: date) -> date:
    return _add_months(today, _count_shift(match["shift"]), 15)


@_resolves(
    r"(?P<part>END|mid[- ]|middle of )MONTH(?:YEAR)?",
    r"(?:(?P<year>20\d\d)年)?(?P<month>NUMBER) ?月份?(?P<part>[底末]|中旬?|[上下]旬)",
)
def _resolve_part_of_month(match: re.Match[str], today: date) -> date:
    month = _to_number(match["month"])
    middle = date(int(match["year"]), month, 15) if match["year"] else _place_in_year(month, 15, today)
    if match["part"] == "上旬":
        return middle.replace(day=10)
    return middle if match["part"].startswith(("mid", "中")) else _add_months(middle, 0, 31)


@_resolves(
    r"END(?:q(?P<quarter>[1-4])(?:YEAR)?(?![\da-z])|(?P<shift>this |next )?quarter)",
    r"(?:(?<=by )|(?<=within ))q(?P<quarter>[1-4])(?:YEAR)?(?![\da-z])",
    r"(?:(?P<year>20\d\d)年|(?P<shift>明年))?[第q]?(?P<quarter>[1-4一二三四])(?:季度[底末内]|(?<=q\d)[底末])",
    r"(?P<shift>下|本|这)?个?季度[底末]",
)
def _resolve_end_of_quarter(match: re.Match[str], today: date) -> date:
    parts = match.groupdict()
    if not parts.get("quarter"):
        return _add_months(today, -today.month % 3 + 3 * _count_shift(parts["shift"]), 31)
    month = 3 * _to_number(parts["quarter"])
    year = parts["year"] or today.year + (bool(parts.get("shift")) or month < today.month)
    return _add_months(date(int(year), month, 1), 0, 31)


@_resolves(r"END(?P<shift>this |next )?year|year[- ]end|(?<!\d)(?P<next>明)?年[底末]")
def _resolve_end_of_year(match: re.Match[str], today: date) -> date:
    return date(today.year + bool(match["next"] or _count_shift(match["shift"])), 12, 31)


@_resolves(
    r"(?:(?<=before )|(?<=by ))(?:the )?(?:(?P<christmas>christmas|xmas)|(?P<new_year>new year)"
    r"|(?P<spring>(?:chinese|lunar) new year|cny|spring festival))",
    r"(?:(?P<christmas>圣诞)|(?P<new_year>元旦)|(?P<labour>五一|劳动)|(?P<national>国庆|十一)"
    r"|(?P<spring>春节|过年))节?(?:放假|假期)?(?=[之以]?前)",
)
def _resolve_eve(match: re.Match[str], today: date) -> date:
    """Resolves "before" a holiday to the day before that holiday next comes."""
    if match.lastgroup in _HOLIDAYS:
        days = [(today.year + ahead, *_HOLIDAYS[match.lastgroup]) for ahead in (0, 1)]
    else:
        days = [day for day in _SPRING_FESTIVALS if day[0] <= today.year + 1]
    return min(date(*day) for day in days if date(*day) > today) - timedelta(days=1)


@_resolves(
    r"today|tonight|this (?:afternoon|evening)|within the hour|\b(?:eod|cob|eob)\b"
    r"|END(?:business )?day|close of (?:business|play)"
    r"|今[天日晚]|下班前|(?P<one>tomorrow|\btmrw?\b|(?<![说证注标表查写])明[天日早晚儿])"
    r"|(?P<two>day after tomorrow|(?<![之以然最])后天)|(?P<three>大后天)"
)
def _resolve_near_day(match: re.Match[str], today: date) -> date:
    return today + timedelta(days=_to_number(match.lastgroup) if match.lastgroup else 0)


@_resolves(
    r"(?<![a-z])(?:within|in|inside|under) (?:the next )?(?:[a-z]+ \()?(?P<count>COUNT)\)? ?SPAN",
    r"(?P<count>COUNT) SPAN (?:from (?:today|now)|today)",
    r"(?:(?<=you have )|(?<=give you )|(?<=giving you )|(?<=: ))(?P<count>COUNT) ?(?:more )?SPAN",
    r"(?P<count>NUMBER) ?个?(?P<working>工作)?(?:自然)?(?P<unit>[天日周月]|星期|礼拜|小时|h) ?[之以]?内",
    r"(?:给你们?|宽限(?:你们?)?|限|(?<=:))(?P<count>NUMBER)个?(?P<working>工作)?(?P<unit>[天日周]|星期|小时)(?![之以]?内)",
    r"(?P<count>NUMBER)?个?(?P<half>半)个?(?P<unit>月)[之以]?内",
)
def _resolve_period(match: re.Match[str], today: date) -> date:
    if match.groupdict().get("half"):
        return _add_months(today, _to_number(match["count"] or "0"), today.day) + timedelta(days=15)
    count, unit = _to_number(match["count"]), match["unit"][0]
    if unit in "m月":
        return _add_months(today, count, today.day)
    days = count // 24 if unit in "h小" else count * (7 if unit in "w周星礼" else 14 if unit == "f" else 1)
    if not match["working"]:
        return today + timedelta(days=days)
    coming = (today + timedelta(days=ahead) for ahead in range(1, 2 * days + 3))
    return [today, *(day for day in coming if day.weekday() <= _FRIDAY)][days]
