"""Reading and writing times. A time is always an aware datetime in UTC, and is stored as whole microseconds.

A `zone` matters only at the edges: it is the one in which a time is shown, or in which a person's bare date is read.
"""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
MONTHS = (
    "january", "february", "march", "april", "may", "june",
    "july", "august", "september", "october", "november", "december",
)  # fmt: skip

_LATEST = datetime(9999, 1, 1, tzinfo=UTC)  # Leaves room to add a day without an overflow.
_MIN_YEAR = 1000  # A number of four digits in a date is its year.
_MAX_UNIX_SECONDS = 1e11  # In the year 5138. A larger number is in milliseconds.
_MAX_TIME_CHARS = 80  # How far into a text to look for a time of day.

_AGE = r"(?P<amount>\d{1,5}) ?(?P<unit>h|hours?|d|days?|w|weeks?|mo|months?|y|years?)(?: ago)?"
_HOURS_BY_INITIAL = {"h": 1, "d": 24, "w": 7 * 24, "m": 30 * 24, "y": 365 * 24}

# A time of day at the end of a text in upper case, as in `1 MARCH 2026 AT 3:05 PM UTC`.
_CLOCK = (
    r"[ ,T]+(?:AT )?"
    r"(?P<hour>\d\d?):(?P<minute>\d\d)(?P<seconds>:\d\d(?:[.,]\d+)?)?"
    r" ?(?P<am_pm>[AP]M)?"
    r" ?(?:UTC|GMT)? ?(?P<zone>Z|[+-]\d\d:?(?:\d\d)?)?$"
)
# A time of day written with dots, as in `21.03.2026 10.30`.
_DOTTED_CLOCK = r"(?<=[ T])\d\d?\.\d\d(?:\.\d\d)?(?![\d.])"
_OFFSET = r"(?:UTC|GMT)?(?P<sign>[+-])(?P<hours>\d\d?)(?::?(?P<minutes>[0-5]\d))?"
# Any sign of a time of day: a colon, a long run of digits, ISO 8601's T, or a final 10.30.
_HAS_CLOCK = r":|\d{9}|\d[Tt]\d| \d\d?\.\d\d$"


def now() -> datetime:
    """Return the current time."""
    return datetime.now(UTC)


def to_micros(moment: datetime) -> int:
    """Return a time as microseconds since 1970."""
    return (moment - EPOCH) // MICROSECOND


def from_micros(micros: int) -> datetime:
    """Return the time that is this many microseconds after the start of 1970."""
    return EPOCH + micros * MICROSECOND


def format_iso(moment: datetime) -> str:
    """Return a time in ISO 8601, such as `2026-03-01T10:00:00Z`."""
    return moment.isoformat().replace("+00:00", "Z")


def format_minute(moment: datetime, zone: tzinfo = UTC) -> str:
    """Return a time to the minute with its zone, such as `2026-03-01 10:00 UTC` or `2026-03-01 18:00 +08:00`."""
    local = in_zone(moment, zone)
    minute = local.isoformat(" ")[: len("YYYY-MM-DD HH:MM")]
    if not local.utcoffset():
        return f"{minute} UTC"
    offset = f"{local:%z}"
    return f"{minute} {offset[:3]}:{offset[3:5]}"


def format_day(moment: datetime, zone: tzinfo = UTC) -> str:
    """Return the date that it was in the zone at that time, such as `2026-03-01`."""
    return in_zone(moment, zone).date().isoformat()


def in_zone(moment: datetime, zone: tzinfo) -> datetime:
    """Return the time as a clock in the zone shows it. At the very ends of the calendar, it is returned as it is."""
    try:
        return moment.astimezone(zone)
    except OverflowError:
        return moment


def parse_zone(name: str) -> tzinfo:
    """Return the zone with a name such as `Europe/Berlin`, or an offset such as `+08:00`. Raises ValueError."""
    if name.upper() == "UTC":
        return UTC
    offset = re.fullmatch(_OFFSET, name.upper())
    if offset:
        ahead = timedelta(hours=int(offset["hours"]), minutes=int(offset["minutes"] or 0))
        return timezone(-ahead if offset["sign"] == "-" else ahead)

    from zoneinfo import ZoneInfo  # It is slow to load, and few need it.

    try:
        return ZoneInfo(name)
    except (KeyError, OSError):
        raise ValueError(name) from None


def parse_time(value: object, zone: tzinfo = UTC) -> datetime:
    """Return the time that a datetime, a Unix time or a written date stands for. One with no zone is in `zone`."""
    try:
        moment = _parse(value)
        if not moment.tzinfo:
            moment = moment.replace(tzinfo=zone)
        return moment.astimezone(UTC)
    except BadInput:  # It is a ValueError too, and already has a better message.
        raise
    except (ValueError, OverflowError):
        raise BadInput(f"{quoted(value)} is not a time. Write it like 2026-03-01T10:00:00Z.") from None


def parse_end(value: object, zone: tzinfo = UTC) -> datetime:
    """Return the time at which a period ends. A date without a time of day means the last moment of that day."""
    moment = min(parse_time(value, zone), _LATEST)
    if isinstance(value, datetime) or re.search(_HAS_CLOCK, str(value).strip()):
        return moment
    next_midnight = in_zone(moment, zone) + timedelta(days=1)  # Where clocks change, a day is not 24 hours long.
    return next_midnight.astimezone(UTC) - MICROSECOND


def parse_age(text: str) -> timedelta | None:
    """Return the length of time in a text such as `36h`, `7d` or `2 weeks ago`, or None if it is not one."""
    found = re.fullmatch(_AGE, text.strip().lower())
    if not found:
        return None
    unit_hours = _HOURS_BY_INITIAL[found["unit"][0]]
    return timedelta(hours=int(found["amount"]) * unit_hours)


def parse_expiry(value: object, zone: tzinfo = UTC) -> datetime:
    """Return when something expires, given a time, a date, or a length of time from now such as `30d`."""
    if isinstance(value, str):
        lifetime = parse_age(value)
        if lifetime:
            return now() + lifetime
    return parse_end(value, zone)


def _parse(value: object) -> datetime:
    """Return the time, which may have any zone or none. Raise ValueError if the value is not a time."""
    if isinstance(value, datetime):
        return value
    text = str(value).strip().upper()
    before_dot, dot, _ = text.partition(".")
    if text.isdigit() and len(text) in (12, 14):  # YYYYMMDDHHMM, with or without seconds.
        text = f"{text[:8]}T{text[8:]}"
    elif before_dot.isdigit() and len(before_dot) in (9, 10, 13):  # Unix time, in seconds or milliseconds.
        return _from_unix_time(float(text))
    elif dot and ":" not in before_dot:  # Python would drop the .30 of 10.30.
        text = re.sub(_DOTTED_CLOCK, lambda clock: clock[0].replace(".", ":"), text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return datetime.fromisoformat(_as_iso_time(text))


def _from_unix_time(number: float) -> datetime:
    if number > _MAX_UNIX_SECONDS:
        number /= 1000
    return EPOCH + timedelta(seconds=number)


def _as_iso_time(text: str) -> str:
    """Return a date with an optional time of day, such as `1 MARCH 2026, 3:05 PM`, in ISO 8601."""
    clock = re.search(_CLOCK, text[:_MAX_TIME_CHARS])
    if not clock:
        return _as_iso_date(text)
    hour = int(clock["hour"])
    if clock["am_pm"] == "AM":
        hour = hour % 12
    elif clock["am_pm"] == "PM":
        hour = hour % 12 + 12
    date = _as_iso_date(text[: clock.start()])
    return f"{date}T{hour:02}:{clock['minute']}{clock['seconds'] or ''}{clock['zone'] or ''}"


def _as_iso_date(text: str) -> str:
    """Return a date such as `1 MARCH 2026`, `2026/3/1` or `21.03.2026` in ISO 8601, unless it is ambiguous."""
    numbers = [int(digits) for digits in re.findall(r"\d+", text)]
    match numbers, _months_named_in(text):
        case [first, second], [month] if max(first, second) >= _MIN_YEAR:
            day, year = sorted((first, second))
        case [year, month, day], [] if year >= _MIN_YEAR:
            pass
        case [first, second, year], [] if year >= _MIN_YEAR:
            if first != second and max(first, second) <= len(MONTHS):
                raise BadInput(f"{quoted(text)} could be day first or month first. Write it like 2026-03-01.")
            month, day = sorted((first, second))
        case _:
            raise ValueError(text)
    return f"{year}-{month:02}-{day:02}"


def _months_named_in(text: str) -> list[int]:
    """Return the numbers of the months that the text names, in full or by three letters or more."""
    numbers = []
    for word in re.findall(r"[A-Z]{3,}", text):
        for number, month in enumerate(MONTHS, 1):
            if month.startswith(word.lower()):
                numbers.append(number)
    return numbers
