"""How long a server asks a client to wait."""

import time
from collections.abc import Mapping
from email.utils import mktime_tz, parsedate_tz


def retry_after(headers: Mapping[str, str]) -> float:
    """Seconds, from a number, a date or OpenAI's milliseconds; 0 where the headers are absent or mean nothing."""
    given = headers.get("retry-after", "").strip()
    try:
        if not (then := parsedate_tz(given)):
            return max(0, float(given or 0), float(headers.get("retry-after-ms") or 0) / 1000)
        # By the server's own clock, which ours need not match.
        now = parsedate_tz(headers.get("date", ""))
        return max(0, mktime_tz(then) - (mktime_tz(now) if now else time.time()))
    except (ValueError, OverflowError):
        return 0
