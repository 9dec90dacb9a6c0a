"""The part of what a failing program printed that says why."""

import re

# In order of preference. Stack traces and hints follow these, or in Python come before.
_CAUSES = (
    r"^Caused by: (.*)",
    r"panicked at [^\n]*:\n(.*)",
    r"^Exception in thread \"[^\"]*\" (.*)",
    r"^((?:[\w.]*(?:Error|Exception)|panic|fatal error)(?: \[\w+\])?: .*)",
    r"^(\S.*\b(?i:error|fatal|assert(?:ion)?|panicked|what\(\))\W.*|(?i:error|usage).*|\s+what\(\).*)",
)
_LONGEST = 300


def gist(text: str) -> str:
    """Empty if nothing was printed."""
    for pattern in _CAUSES:
        if found := re.findall(pattern, text, re.MULTILINE):
            is_chain = pattern == _CAUSES[0] or "Traceback (most recent" in text
            return str(found[-is_chain]).strip()[:_LONGEST]
    return text.strip().rpartition("\n")[2][:_LONGEST]
