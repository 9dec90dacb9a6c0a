"""What a conversion does with the NaNs of the table, in words.

It is read off the bits, since findings only say how a result differs from the claim.
"""

from typing import NamedTuple

from halfcheck._core.formats import FloatFormat, Format
from halfcheck._core.report import NanSample
from halfcheck._core.values import decimal


class _Nan(NamedTuple):
    negative: bool
    quiet: bool
    payload: int


_Pairs = list[tuple[_Nan, _Nan]]  # Each pair is an input and its result.


def behaviour(samples: list[NanSample], source: FloatFormat, result: Format) -> str:
    kept: _Pairs = []
    lost: dict[str, list[str]] = {}
    for sample in samples:
        got = int(sample.got, 16)
        if isinstance(result, FloatFormat) and got <= result.mask and result.is_nan(got):
            kept.append((_parts(source, int(sample.input, 16)), _parts(result, got)))
        else:
            value = decimal(result, got) if got <= result.mask else "a word that is no code"
            lost.setdefault(value, []).append(sample.input)
    phrases = [
        f"turns {'them all' if len(inputs) == len(samples) else ', '.join(inputs)} into {value}"
        for value, inputs in lost.items()
    ]
    if kept and isinstance(result, FloatFormat):
        phrase = _as_nans(kept, source, result)
        phrases.append(f"otherwise {phrase}" if lost else phrase)
    return "; ".join(phrases)


def _parts(fmt: FloatFormat, code: int) -> _Nan:
    return _Nan(bool(code & fmt.sign_bit), bool(code & fmt.quiet_bit), code & fmt.quiet_bit - 1)


def _as_nans(pairs: _Pairs, source: FloatFormat, result: FloatFormat) -> str:
    if result.specials == "fnuz" or not (result.signed or result.quiet_bit):
        return "gives the format's only NaN"
    if not result.quiet_bit:
        return f"gives the format's NaN, which has no payload; {_sign(pairs)}"
    shift = result.fraction_bits - source.fraction_bits
    return f"{_quietness(pairs)}; {_sign(pairs)}; {_payload(pairs, shift)}"


def _quietness(pairs: _Pairs) -> str:
    if all(x.quiet == y.quiet for x, y in pairs):
        all_quiet = all(x.quiet for x, _ in pairs)
        return "keeps quiet NaNs quiet" if all_quiet else "keeps signalling NaNs signalling"
    if all(y.quiet for _, y in pairs):
        return "makes them quiet"
    if any(x.quiet and not y.quiet for x, y in pairs):
        return f"makes {'some' if any(y.quiet for _, y in pairs) else 'them'} signalling"
    return "makes only some signalling NaNs quiet"


def _sign(pairs: _Pairs) -> str:
    if all(x.negative == y.negative for x, y in pairs):
        return "keeps the sign"
    if len({y.negative for _, y in pairs}) == 1:
        return "sets the sign" if pairs[0][1].negative else "clears the sign"
    flips = all(x.negative != y.negative for x, y in pairs)
    return "flips the sign" if flips else "changes some signs"


def _payload(pairs: _Pairs, shift: int) -> str:
    def fitted(nan: _Nan) -> int:
        return nan.payload << shift if shift >= 0 else nan.payload >> -shift

    keeps = "keeps the payload" if shift >= 0 else "keeps the payload's top"
    if len({y.payload for _, y in pairs}) == 1 and len({x.payload for x, _ in pairs}) > 1:
        return "drops the payload"
    if all(y.payload == fitted(x) for x, y in pairs):
        return keeps
    # Without that bit, a signalling NaN would turn into infinity.
    if all(y.payload == (fitted(x) or int(x.payload > 0)) for x, y in pairs):
        return f"{keeps}, or 1 if that is 0"
    return "changes the payload"
