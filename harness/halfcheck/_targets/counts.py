"""The largest count that a function's parameter holds. A larger one is never passed."""

import re

from halfcheck._targets.signatures import Kind, Signature

_CALL = re.compile(
    r"\s*((?:::)?[A-Za-z_][\w:]*(?:<[^<>]*>)?)\s*(?:<<<.*>>>)?\s*\(.*\)\s*;?\s*", re.S
)
_LARGEST_FACTOR = 16  # A count that is computed may be one of bytes, as in `4 * count`.


def split_at_commas(text: str) -> list[str]:
    """Split a list of arguments or parameters, but not within brackets."""
    items, depth = [""], 0
    for character in text:
        depth += (character in "([{") - (character in ")]}")
        if character == "," and not depth:
            items.append("")
        else:
            items[-1] += character
    return [item.strip() for item in items if item.strip()]


def callee_of(expression: str) -> str | None:
    """Name the function that an expression calls with a count or a length, if it is one call."""
    call = _CALL.fullmatch(expression)
    return call[1] if call and re.search(r"\b(count|length)\b", expression) else None


def _arguments(call: str) -> list[str]:
    depth, text = 0, call.rstrip("; \n")
    for start in reversed(range(len(text))):
        depth += (text[start] == ")") - (text[start] == "(")
        if not depth:
            return split_at_commas(text[start + 1 : -1])
    return []


def most_of(name: str, call: str, signature: Signature | None) -> int | None:
    """Return the most that the variable `name` may be in this call, if its type sets a limit."""
    limits = []
    parameters = signature.parameters if signature else ()
    for parameter, argument in zip(parameters, _arguments(call), strict=False):
        is_narrow = parameter.kind == Kind.INTEGER and parameter.size <= 2
        if is_narrow and re.search(rf"\b{name}\b", argument):
            most = (1 << 8 * parameter.size - parameter.is_signed) - 1
            is_computed = re.search(r"\*|<<", argument)
            limits.append(max(most // _LARGEST_FACTOR, 1) if is_computed else most)
    return min(limits, default=None)
