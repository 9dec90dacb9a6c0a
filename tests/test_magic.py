"""`halfcheck magic` against brute force."""

import random
import shlex
import subprocess
import sys
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import get_args

import numpy as np
import pytest

from halfcheck._build.compilers import find_compiler
from halfcheck._cli import main
from halfcheck._magic import Add, Magic, c_statements, find_magic, first_failure

ADDS = get_args(Add)
Command = Callable[[str], tuple[int, str]]


def every_quotient(magic: Magic) -> np.ndarray:
    """Step by step in words of the width, sharing nothing with the code under test."""
    mask = (1 << magic.width) - 1
    n = np.arange(mask + 1, dtype=np.int64)
    t = n * magic.multiplier >> magic.width
    if magic.add == "wide":
        return (t + n) >> magic.shift
    if magic.add == "plain":
        t = (t + n) & mask
    if magic.add == "halved":
        t = ((((n - t) & mask) >> 1) + t) & mask
    return t >> (magic.shift % magic.width if magic.shift_wraps else magic.shift)


def assert_as_brute_force(magic: Magic, divisors: list[int]) -> int:
    """Returns how many of the divisors the constants are right for."""
    got = every_quotient(magic)
    right = 0
    for d in divisors:
        wrong = got != np.arange(len(got)) // d
        n, failure = int(wrong.argmax()), first_failure(magic, d)
        assert (failure and failure.n) == (n if wrong[n] else None), (magic, d)
        assert magic.quotient(n) == got[n]
        right += failure is None
    return right


def near_misses(d: int, width: int) -> list[Magic]:
    """Multipliers around the ideal one, at every shift at which it fits."""
    return [
        Magic(width, multiplier, shift, add)
        for add, shift, step in product(ADDS, range(width + 1), (-1, 0, 1, 2))
        for ideal in [(1 << width + shift + (add == "halved")) // d - ((add != "none") << width)]
        if 0 <= (multiplier := ideal + step) < 1 << width
    ]


def test_every_possible_input_at_4_bits() -> None:
    for fields in product([4], range(16), range(8), ADDS, [False, True]):
        assert_as_brute_force(Magic(*fields), list(range(1, 16)))


def test_every_divisor_at_8_bits() -> None:
    for d in range(1, 256):
        assert sum(assert_as_brute_force(magic, [d]) for magic in near_misses(d, 8)) > 0


def test_arbitrary_constants_at_8_bits() -> None:
    chance = random.Random(0)
    for multiplier, add in product(range(256), ADDS):
        magic = Magic(8, multiplier, chance.randrange(16), add, chance.random() < 0.5)
        # The first n that gets 1 is the only divisor that these constants can be right for.
        meant = max(int((every_quotient(magic) > 0).argmax()), 1)
        assert_as_brute_force(magic, [meant, *chance.sample(range(1, 256), 4)])


def test_a_sample_of_divisors_at_16_bits() -> None:
    chance = random.Random(0)
    divisors = [1, 2, 3, 7, 19, 257, 32767, 32768, 32769, 65535]
    for d in divisors + [chance.randrange(1 << k, 2 << k) for k in range(4, 16)]:
        assert sum(assert_as_brute_force(magic, [d]) for magic in near_misses(d, 16)) > 0


@pytest.mark.parametrize("width", [8, 16])
def test_the_constants_found_are_right(width: int) -> None:
    for d in random.Random(0).sample(range(1, 1 << width), 255):
        magic = find_magic(d, width)
        assert magic.shift < width
        assert assert_as_brute_force(magic, [d]) == 1
        if magic.add == "halved" and width == 8:
            assert all(first_failure(m, d) for m in near_misses(d, width) if m.add == "none")


@pytest.mark.parametrize("width", [32, 64])
def test_verdicts_on_wide_words_hold_at_the_critical_numerators(width: int) -> None:
    chance, top = random.Random(0), (1 << width) - 1
    for d in [1, 3, 7, top, *(chance.randrange(1 << k, 2 << k) for k in range(width))]:
        assert first_failure(find_magic(d, width), d) is None
        for magic in [find_magic(d, width), *near_misses(d, width)[-24:]]:
            failure = first_failure(magic, d)
            end = failure.n if failure else top + 1
            assert not failure or magic.quotient(end) != end // d
            for n in (end - 1, end - end % d - 1, (end - 1) // d * d, chance.randrange(end)):
                assert n < 0 or magic.quotient(n) == n // d, (magic, d, n)


@pytest.mark.parametrize(
    ("d", "magic"),
    [  # as compilers emit them
        (3, Magic(32, 0xAAAAAAAB, 1)),
        (7, Magic(32, 0x24924925, 2, "halved")),
        (10, Magic(32, 0xCCCCCCCD, 3)),
        (641, Magic(32, 0x663D81, 0)),
        (7, Magic(64, 0x2492492492492493, 2, "halved")),
        (10, Magic(64, 0xCCCCCCCCCCCCCCCD, 3)),
    ],
)
def test_well_known_constants(d: int, magic: Magic) -> None:
    assert find_magic(d, magic.width) == magic


@pytest.mark.parametrize(
    ("d", "multiplier", "shift", "n"),
    [(7, 0x24924925, 3, 3_758_096_384), (19, 0xAF286BCB, 5, 2_550_136_832)],
)
def test_the_sum_that_overflows_in_flashinfer(d: int, multiplier: int, shift: int, n: int) -> None:
    magic = Magic(32, multiplier, shift, "plain")
    assert first_failure(magic, d) == (n, "sum-overflows")
    assert first_failure(replace(magic, add="wide"), d) is None


def test_the_printed_c_divides(tmp_path: Path) -> None:
    checks = [
        f"for (uint64_t i = 0; i < 1000; i++) {{"
        f" uint{width}_t n = i % 2 ? ~(i / 2) : i * 0x9e3779b97f4a7c15u;"
        f" {' '.join(c_statements(find_magic(d, width)))} wrong |= q != n / {d}u; }}"
        for width in (8, 16, 32, 64)
        for d in (1, 2, 3, 7, 19, 2 ** (width - 1) + 1, 2**width - 2, 2**width - 1)
    ]
    source, program = tmp_path / "divide.c", str(tmp_path / "divide")
    body = "\n".join(checks)
    source.write_text(f"#include <stdint.h>\nint main() {{ int wrong = 0; {body} return wrong; }}")
    built = find_compiler("c").run(["-Wall", "-Werror", str(source), "-o", program])
    assert built.returncode == 0, built.stderr
    assert subprocess.run([program], check=False).returncode == 0


@pytest.fixture
def command(monkeypatch: pytest.MonkeyPatch, capsys: pytest.CaptureFixture[str]) -> Command:
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(arguments: str) -> tuple[int, str]:
        monkeypatch.setattr(sys, "argv", ["halfcheck", "magic", *shlex.split(arguments)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or 0, "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize("arguments", ["1", "7", "0x10 --width 8", "0XFFFF --width 64"])
def test_the_printed_options_pass(command: Command, arguments: str) -> None:
    status, text = command(arguments)
    assert status == 0
    status, text = command(f"{arguments} {text.splitlines()[1]}")
    assert (status, text[:5]) == (0, "RIGHT")


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("7 --multiplier 613566757 --shift 3 --add plain", 1, "3758096384 / 7 gives 0, expected"),
        ("7 --multiplier 0x24924925", 1, "multiplier-too-large"),
        ("7 --multiplier 0x24924924", 1, "multiplier-too-small"),
        ("2147483649 --multiplier 0xfffffffd --shift 32 --add plain", 1, "2147483649 gives 0"),
        (
            "2147483649 --multiplier 0xfffffffd --shift 32 --add plain --shift-wraps",
            1,
            "  1 / 2147483649 gives 1",
        ),
        ("3 --multiplier 0xaaaaaaab --shift 33", 1, "shift-too-wide"),
        ("3 --multiplier 0xaaaaaaab --shift 33 --shift-wraps", 0, "C leaves it undefined"),
        ("0", 2, "from 1 to 4294967295"),
        ("256 --width 8", 2, "from 1 to 255"),
        ("-- -7", 2, "not an unsigned number"),
        ("7.0", 2, "not an unsigned number"),
        ("7 --width 24", 2, "--width"),
        ("7 --shift 0", 2, "need --multiplier"),
        ("7 --multiplier 0x124924925", 2, "must fit in 32 bits"),
        ("7 --multiplier 1 --shift 64", 2, "from 0 to 63"),
    ],
)
def test_exit_status_and_words(command: Command, arguments: str, status: int, words: str) -> None:
    got, text = command(arguments)
    assert got == status and words in text, text
    assert "Traceback" not in text
