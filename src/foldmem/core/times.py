"""Times: always aware, in UTC, and stored as whole microseconds."""

import re
from datetime import UTC, datetime, timedelta

from foldmem.core.errors import BadInput
from foldmem.core.text import quoted

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
MICROSECOND = timedelta(microseconds=1)
MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

_HOURS = {"h": 1, "d": 24, "w": 7 * 24, "m": 30 * 24, "y": 365 * 24}
_CLOCK = r"[ ,T]+(?:AT )?(\d\d?):(\d\d)(:\d\d(?:[.,]\d+)?)? ?([AP]M)? ?(?:UTC|GMT)? ?(Z|[+-]\d\d:?(?:\d\d)?)?$"
_DOTTED_CLOCK = r"(?<=[ T])\d\d?\.\d\d(?:\.\d\d)?(?![\d.])"


def now() -> datetime:
    return datetime.now(UTC)


def to_micros(moment: datetime) -> int:
    return (moment - EPOCH) // MICROSECOND


def from_micros(micros: int) -> datetime:
    return EPOCH + micros * MICROSECOND


def iso(moment: datetime) -> str:
    return moment.isoformat().replace("+00:00", "Z")


def minute(moment: datetime) -> str:
    return moment.isoformat(" ")[:16]


def parse_time(value: object) -> datetime:
    """A time as people and programs write it. One without a zone is in UTC."""
    try:
        moment = _parse(value)
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except BadInput:
        raise
    except (ValueError, OverflowError):
        raise BadInput(f"{quoted(value)} is not a time. Write it like 2026-03-01T10:00:00Z.") from None


def parse_end(value: object) -> datetime:
    """As `parse_time`, except that a date alone means the last moment of that day."""
    is_date = not isinstance(value, datetime) and not re.search(r":|\d{9}|\d[Tt]\d| \d\d?\.\d\d$", str(value).strip())
    return min(parse_time(value), datetime(9999, 1, 1, tzinfo=UTC)) + is_date * (timedelta(1) - MICROSECOND)


def parse_age(text: str) -> timedelta | None:
    """Such as `36h`, `7d` or `2 weeks`."""
    found = re.fullmatch(r"(\d{1,5}) ?(h|hours?|d|days?|w|weeks?|mo|months?|y|years?)(?: ago)?", text.strip().lower())
    return timedelta(hours=int(found[1]) * _HOURS[found[2][0]]) if found else None


def parse_expiry(value: object) -> datetime:
    """A time, or a span from now such as `30d`."""
    span = parse_age(value) if isinstance(value, str) else None
    return now() + span if span else parse_end(value)


def _parse(value: object) -> datetime:
    if isinstance(value, datetime):
        return value
    text = str(value).strip().upper()
    if text.isdigit() and len(text) in (12, 14):
        text = f"{text[:8]}T{text[8:]}"
    elif text.partition(".")[0].isdigit() and len(text.partition(".")[0]) in (9, 10, 13):
        since_epoch = float(text)
        return EPOCH + timedelta(seconds=since_epoch / 1000 if since_epoch > 1e11 else since_epoch)
    elif "." in text and ":" not in text.partition(".")[0]:  # Python would drop the .30 of 10.30.
        text = re.sub(_DOTTED_CLOCK, lambda clock: clock[0].replace(".", ":"), text)
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return datetime.fromisoformat(_respelled(text))


def _respelled(text: str) -> str:
    """ISO 8601 for spellings such as `1 March 2026, 3:05 pm` and `2026/3/1`."""
    clock = re.search(_CLOCK, text[:80])
    if not clock:
        return _date(text)
    hour = int(clock[1]) % 12 + 12 * (clock[4] == "PM") if clock[4] else int(clock[1])
    return f"{_date(text[: clock.start()])}T{hour:02}:{clock[2]}{clock[3] or ''}{clock[5] or ''}"


def _date(text: str) -> str:
    words = re.findall(r"[A-Z]{3,}", text)
    named = [n for word in words for n, month in enumerate(MONTHS, 1) if month.startswith(word.lower())]
    match [int(number) for number in re.findall(r"\d+", text)], named:
        case [first, second], [month] if max(first, second) > 999:
            day, year = sorted((first, second))
        case [year, month, day], [] if year > 999:
            pass
        case [first, second, year], [] if year > 999:
            if first != second and max(first, second) <= 12:
                raise BadInput(f"{quoted(text)} could be day first or month first. Write it like 2026-03-01.")
            month, day = sorted((first, second))
        case _:
            raise ValueError(text)
    return f"{year}-{month:02}-{day:02}"
