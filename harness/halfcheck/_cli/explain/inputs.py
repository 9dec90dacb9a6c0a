"""Reading the inputs of `explain` into one call."""

import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation
from functools import partial
from math import prod

import numpy as np

from halfcheck._core.array_text import values_of
from halfcheck._core.arrays import operand_type
from halfcheck._core.batch import Batch
from halfcheck._core.encoding import IEEE
from halfcheck._core.formats import Format, IntFormat
from halfcheck._core.layouts import PLAIN
from halfcheck._core.memory import BOUNDARY, Calls
from halfcheck._core.numbers import Number, encode
from halfcheck._core.ops import MEMBER_INDEX, Op
from halfcheck._core.spec import spec_of
from halfcheck._core.words import plural
from halfcheck._errors import HalfcheckError

_MAX_INPUT_LENGTH = 2000


def parse_operand(fmt: Format, text: str) -> int:
    """Read 0x and the bits, or a decimal number, which is rounded once to the nearest value."""
    if re.fullmatch(r"0[xX][0-9a-fA-F]+", text):
        if int(text, 16) > fmt.mask:
            raise HalfcheckError(f"{text} is wider than {fmt.name}, which has {fmt.bits} bits")
        return int(text, 16)
    try:
        number = Decimal({"true": "1", "false": "0"}.get(text, text))
    except InvalidOperation:
        raise HalfcheckError(f"{text!r} is neither 0x and bits nor a decimal number") from None
    if len(text) > _MAX_INPUT_LENGTH or abs(number.adjusted()) > _MAX_INPUT_LENGTH:
        raise HalfcheckError(f"an input may have at most {_MAX_INPUT_LENGTH} digits or zeros")
    if isinstance(fmt, IntFormat):
        if (
            not number.is_finite()
            or number != int(number)
            or not fmt.lowest <= number <= fmt.highest
        ):
            raise HalfcheckError(f"{text} is not a whole number from {fmt.lowest} to {fmt.highest}")
        return int(number) & fmt.mask
    if number.is_finite():
        exact = Number(number.is_signed(), *number.copy_abs().as_integer_ratio())
    else:
        exact = Number(number.is_signed(), 0, kind="quiet" if number.is_nan() else "infinite")
    answer = encode(fmt, exact, IEEE)
    if not answer.specified:
        raise HalfcheckError(f"{fmt.name} has no NaN")
    return answer.bits


def read_call(op: Op, words: Sequence[str], offsets: str | None, layout: str | None) -> Calls:
    if unknown := [text for text in words if text.startswith("--")]:
        raise HalfcheckError(f"no such option: {unknown[0]}")
    if offsets is not None and (op.takes_rows or not op.inputs):
        raise HalfcheckError(f"{op.name} takes no --offsets, which place arrays of single cases")
    # That row may be several words.
    if op.inputs and op.inputs[-1].shape and not op.sizes and len(words) > op.arity:
        last = ",".join(word.removesuffix(",") for word in words[op.arity - 1 :])
        words = [*words[: op.arity - 1], last]
    if len(words) != max(op.arity, 1):
        wanted = ", ".join(op.operand_names) or "the name of a member"
        raise HalfcheckError(f"{op.name} takes {wanted}, but got {plural(len(words), 'input')}")
    if not op.inputs:
        return Calls.one(_member(op, words[0]))
    if op.sizes:
        return replace(Calls.one(_at_sizes(op, words)), layout=layout or PLAIN)
    arrays = [
        values_of(word, partial(parse_operand, x.format))
        for x, word in zip(op.inputs, words, strict=True)
    ]
    if op.reduces and not layout:
        _check_one_case(op, arrays)
    return replace(Calls.one(_cases(op, arrays), _offsets(op, offsets)), layout=layout or PLAIN)


def _at_sizes(op: Op, words: Sequence[str]) -> Batch:
    """An operand that starts with no shape, such as 2x3:, is one row."""
    sizes: dict[str, int] = {}
    arrays = []
    for operand, word in zip(op.inputs, words, strict=True):
        stated, _, listed = word.rpartition(":")
        codes = values_of(listed, partial(parse_operand, operand.format))
        shape = [1] * (len(operand.axes) - 1) + [len(codes)]
        if stated:
            is_shape = re.fullmatch(r"[1-9]\d{0,8}(x[1-9]\d{0,8})*", stated, re.ASCII)
            shape = list(map(int, stated.split("x"))) if is_shape else []
        pairs = zip(operand.axes, shape, strict=False)
        fits = all(sizes.setdefault(x, 1 if x == "1" else size) == size for x, size in pairs)
        if not (
            fits and len(shape) == len(operand.axes) and codes and len(codes) % prod(shape) == 0
        ):
            wanted = " ".join(f"{x.name}[{','.join(x.axes)}]" for x in op.inputs)
            raise HalfcheckError(
                f"{operand.name} does not fit {wanted}. Start an operand with its shape, as in "
                "2x3:1,2,3,4,5,6"
            )
        arrays.append(np.array(codes, np.uint64).reshape(-1, *shape))
    if len(set(map(len, arrays))) > 1:
        raise HalfcheckError("an operand has more values than its shape holds")
    return Batch(op.resized(sizes).inputs, tuple(arrays))


def _member(table: Op, name: str) -> Batch:
    members = [member.name.partition(".")[2] for member in spec_of(table).members()]
    if name not in members:
        raise HalfcheckError(f"{table.name} has no {name!r}, only {', '.join(members)}")
    return Batch.of_case(MEMBER_INDEX, [members.index(name)])


def _cases(op: Op, arrays: list[list[int]]) -> Batch:
    """The last row of each operand is filled up with zeros."""
    counts = [-(-len(array) // x.length) for x, array in zip(op.inputs, arrays, strict=True)]
    if len(set(counts)) > 1 and op.takes_rows:
        has = f"{plural(counts[-1], op.noun)} of {op.inputs[-1].name}"
        raise HalfcheckError(f"{has}, but {len(arrays[0])} {op.inputs[0].name}")
    if len(set(counts)) > 1:
        raise HalfcheckError(f"the arrays differ in length: {', '.join(map(str, counts))}")
    filled = (
        np.array(array + [0] * (-len(array) % x.length), np.uint64).reshape(-1, *x.shape)
        for x, array in zip(op.inputs, arrays, strict=True)
    )
    return Batch(op.inputs, tuple(filled))


def _check_one_case(op: Op, arrays: list[list[int]]) -> None:
    rows = {x.name: len(array) for x, array in zip(op.inputs, arrays, strict=True) if x.shape}
    singles = {
        x.name: len(array) for x, array in zip(op.inputs, arrays, strict=True) if not x.shape
    }
    names, size = " and ".join(rows), max(rows.values())
    if len(set(rows.values())) > 1 or set(singles.values()) - {1}:
        rest = "".join(f", and {name} is one value" for name in singles)
        raise HalfcheckError(f"{names} must have equally many values{rest}")
    if size > (length := max(operand.length for operand in op.inputs)):
        fix = f"so add --length {size}" if spec_of(op).uses("length") else f"and a row has {length}"
        raise HalfcheckError(f"{names} {'have' if len(rows) > 1 else 'has'} {size:,} values, {fix}")


def _offsets(op: Op, text: str | None) -> tuple[int, int]:
    if text is None:
        return 0, 0
    sizes = operand_type(op).itemsize, op.result.size
    match = re.fullmatch(r"([0-9]{1,3}),([0-9]{1,3})", text)
    x, y = map(int, match.groups()) if match else (BOUNDARY, BOUNDARY)
    if max(x, y) >= BOUNDARY or x % sizes[0] or y % sizes[1]:
        raise HalfcheckError(
            f"--offsets is X,Y: multiples of {sizes[0]} and of {sizes[1]} bytes, below {BOUNDARY}"
        )
    return x, y
