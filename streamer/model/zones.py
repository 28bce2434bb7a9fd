"""Time zones as users name them."""

import re
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

from analyzers.errors import UsageError


def zone_of(name: str) -> tzinfo:
    """A name such as Europe/Paris, or an offset such as +02:00 or UTC+2."""
    try:
        if found := re.fullmatch(r"(?:UTC|GMT)?([+-])(\d\d?):?(\d\d)?", name.strip(), re.IGNORECASE):
            return datetime.strptime(f"{found[1]}{found[2]:0>2}{found[3] or '00'}", "%z").tzinfo or UTC
        return UTC if name.upper() in ("UTC", "Z") else ZoneInfo(name)
    except (ZoneInfoNotFoundError, ValueError, OSError):
        raise UsageError(
            f"there is no time zone {name!r:.60}; use a name such as Europe/Paris, or an offset such as +02:00"
        ) from None


def period_name(start: datetime, by: str, zone: tzinfo) -> str:
    """For a sentence, by its date in the zone."""
    local = start.astimezone(zone)
    day = f"{local.day} {local:%B}"
    names = {"day": f"{local:%A} {day}", "week": f"that of {day} {local.year}", "month": f"{local:%B %Y}"}
    return names.get(by, f"{local:%H:%M} on {day}")
