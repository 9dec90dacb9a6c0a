"""Right answers, from a list of every value of a format. Shares no code with halfcheck."""

import struct
from fractions import Fraction
from functools import cache

# Exponent bits, fraction bits, and the code of the largest finite value.
LAYOUTS = {
    "f16": (5, 10, 0x7BFF),
    "bf16": (8, 7, 0x7F7F),
    "e5m2": (5, 2, 0x7B),
    "e4m3fn": (4, 3, 0x7E),
}


@cache
def values(fmt: str) -> list[Fraction]:
    """The finite values from zero up, indexed by their codes."""
    exponent_bits, fraction_bits, largest = LAYOUTS[fmt]
    step = Fraction(2) ** (2 - 2 ** (exponent_bits - 1) - fraction_bits)
    found = [Fraction(0)]
    for code in range(largest):
        found.append(found[-1] + step * 2 ** max((code >> fraction_bits) - 1, 0))
    return found


def nearest(fmt: str, x: Fraction) -> int:
    table = values(fmt)
    if not 0 <= x <= table[-1]:
        raise LookupError(f"{x} is negative or beyond {fmt}")
    return min(range(len(table)), key=lambda code: (abs(table[code] - x), code % 2))


def operand(fmt: str, text: str) -> Fraction:
    code = {"f64": ">d", "i32": ">i", "i64": ">q"}[fmt]
    return Fraction(struct.unpack(code, bytes.fromhex(text.removeprefix("0x")))[0])


def constant(fmt: str, member: str) -> int:
    """A member of std::numeric_limits, as the C++ standard defines it."""
    table, fraction_bits = values(fmt), LAYOUTS[fmt][1]
    return {
        "min": 1 << fraction_bits,
        "epsilon": table.index(table[table.index(1) + 1] - 1),
        "digits": fraction_bits + 1,
        "is_bounded": 1,
        "has_denorm": 1,
    }[member]


def is_nan(fmt: str, code: int) -> bool:
    exponent_bits, fraction_bits, largest = LAYOUTS[fmt]
    infinities = 0 if fmt.endswith("fn") else 1
    return code % (1 << exponent_bits + fraction_bits) > largest + infinities


def right(operation: str, inputs: list[str]) -> int:
    """Raises LookupError for a case that this module can't judge."""
    source, *_, last = operation.split("_")
    if last == "limits":
        return constant(source, inputs[0])
    if last == "isnan":
        return int(is_nan(source, int(inputs[0], 16)))
    if operation == "u32_div":
        return int(inputs[0], 16) // int(inputs[1], 16)
    return nearest(last, operand(source, inputs[0]))


def fits(cause: str, operation: str, inputs: list[str], got: int | None) -> bool:
    """Whether the named cause gives this wrong result. Raises LookupError for an unknown one."""
    source, *_, last = operation.split("_")
    if cause in ("wrong-constant", "unexplained", "crash"):
        return (got is None) == (cause == "crash")
    if cause == "misclassifies":
        return last == "isnan" and got == 1 - right(operation, inputs)
    x = operand(source, inputs[0])
    if cause == "double-rounding":
        (single,) = struct.unpack("f", struct.pack("f", float(x)))
        return got == nearest(last, Fraction(single))
    if cause == "rounds-toward-zero":
        return got == sum(value <= x for value in values(last)) - 1
    raise LookupError(f"no test for the cause {cause}")
