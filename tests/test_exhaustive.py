"""--depth exhaustive, on ranges small enough to check by other means."""

import random
from itertools import product

import numpy as np
import pytest
from helpers import causes, result
from internals import rules_of
from long_runs import FUSED

import halfcheck
from halfcheck._core.claims import Claim
from halfcheck._core.inputs import Effort
from halfcheck._core.random import Strata
from halfcheck._core.spec import spec_of
from halfcheck._operations.catalog import as_claimed, find
from halfcheck._oracle.cases.parts import Block, Scatter
from halfcheck._oracle.cases.rows import PackedPairs
from halfcheck._oracle.rulebook import rulebook
from halfcheck._runner.estimate import duration
from halfcheck._runner.remaining import Remaining

pytestmark = pytest.mark.long


@pytest.mark.parametrize(
    ("name", "claim", "count"),
    [
        ("f16_mulAdd", {}, 2**48),
        ("bf16_mulAdd", {}, 2**48),
        ("f16_mulAdd", {"x_range": ((1.0, 2.0),)}, 1025**3),
        ("e4m3fn_mulAdd", {"x_range": ((-1.0, 1.0),)}, 114**3),
        ("f16_add", {}, 2**32),
        ("f16_ldexp", {}, 2**48),
        ("f16_ldexp", {"x_range": ((1.0, 1.0),)}, 2**32),
        ("bf16_to_e4m3fn_scaled", {}, 2**48),
        ("f64_to_f16", {"x_range": ((1.0, 1.03125),)}, 2**47 + 1),
        ("f32_to_bf16", {"rounding": "stochastic", "random_bits": 16}, 2**48),
        ("u32_div", {"d_range": ((1, 65536),)}, 2**48),
        ("f64_to_f16", {}, None),
        ("u32_div", {"d_range": ((1, 65537),)}, None),
        ("f32_to_mxfp4", {}, None),
        ("f32_to_bf16", {"rounding": "stochastic"}, None),
    ],
)
def test_every_input_where_there_are_at_most_two_to_the_48(name, claim, count):
    claim = Claim(**claim)
    found = spec_of(as_claimed(find(name), claim), claim).plan(Effort("exhaustive"))
    assert found.exhaustive == bool(count)
    assert not count or sum(part.size for part in found.sets) == count


def test_pieces_of_any_sizes_make_up_the_parts_once_however_often_they_are_resumed():
    job, draw = rulebook(find("f16_mulAdd"), Claim()).first_job(), random.Random(1)
    rows = PackedPairs.of(((3, 4), (900, 3)), ((0, 5), (65530, 6)), 16)
    parts = [Block(rows, ((1, 9), (50, 4))), Scatter(Strata(2**47, 1001))]
    done, seen = [], []
    while (remaining := Remaining(parts, done)).share_done() < 1:
        taken = [remaining.take(lambda _: draw.choice([1, 7, 64, 300])) for _ in range(9)]
        for piece in filter(None, draw.sample(taken, 6)):  # the others are lost
            seen += piece.part.cases(job).T.tolist()
            remaining.finish(piece.places)
        done = remaining.done
    operands = (
        [3, 4, 5, 6, 900, 901, 902],
        [*range(5), *range(65530, 65536)],
        [*range(1, 10), 50, 51, 52, 53],
    )
    assert sorted(seen) == [*map(list, product(*operands)), *parts[1].cases(job).T.tolist()]


def test_rounding_twice_gets_its_exact_count():
    ranges = [(-1.25, -1), (1.5, 1.5), (1e-9, 1.1e-9)]
    values = (np.arange(0x10000, dtype=np.uint32) << 16).view(np.float32)
    codes = [
        int(c) for low, high in ranges for c in np.flatnonzero((values >= low) & (values <= high))
    ]
    op, wrong = find("bf16_mulAdd"), 0
    for a, b, c in product(codes, repeat=3):
        x, y, z = (float(values[code]) for code in (a, b, c))
        bits = int(np.float32(x * y + z).view(np.uint32))
        twice = (bits + 0x7FFF + (bits >> 16 & 1)) >> 16
        wrong += twice != rulebook(op).answer([a, b, c], rules_of(op)()).bits
    for function, count in (("twice", wrong), ("once", 0)):
        bind = {"bf16_mulAdd": function}
        report = halfcheck.audit(FUSED, bind=bind, x_range=ranges, depth="exhaustive")
        found = result(report, "bf16_mulAdd")
        assert (found.exhaustive, found.checked, found.wrong) == (True, len(codes) ** 3, count)
        assert causes(found) == ({"double-rounding"} if count else set())
    assert wrong


@pytest.mark.parametrize(
    ("suffix", "source", "options"),
    [
        (".h", "#include <fused.h>\n#define f(a, b, c) (once(a, b, c) ^ RARE)", {}),
        (
            ".h",
            "#include <fused.h>\ntypedef const uint16_t *In;\n"
            "static void f(In x, In y, In z, uint16_t *out, int n) { while (n--) {\n"
            "int a = *x++, b = *y++, c = *z++; *out++ = once(a, b, c) ^ RARE; } }",
            {"bind": {"bf16_mulAdd": "f"}},
        ),
        (
            ".py",
            "import numpy as np\ndef f(a, b, c):\n"
            "    x, y, z = ((v.astype('u4') << 16).view('f4') for v in (a, b, c))\n"
            "    s = (x * y + z).view('u4')\n"
            "    return ((s + 0x7fff + (s >> 16 & 1)) >> 16).astype('u2') ^ (RARE)",
            {"bind": {"bf16_mulAdd": "f"}},
        ),
    ],
)
def test_one_wrong_triple_is_found(tmp_path, suffix, source, options):
    target = tmp_path / f"code{suffix}"
    target.write_text(source.replace("RARE", "((a == 0x3fa7) & (b == 0x3fc5) & (c == 0x4013))"))
    options = {"bind": {"bf16_mulAdd": "f(a, b, c)"}, "include": [str(FUSED.parent)]} | options
    report = halfcheck.audit(target, x_range=(1, 4), depth="exhaustive", **options)
    found = result(report, "bf16_mulAdd")
    assert (found.checked, found.wrong) == (257**3, 1)
    assert found.violations[0].witness.inputs == ["0x3fa7", "0x3fc5", "0x4013"]


@pytest.mark.parametrize("name", ["u32_div", "i64_rem"])
def test_every_numerator_of_a_few_divisors(name):
    sign = "/" if "div" in name else "%"
    options = {"n_range": (0, 3_000_000), "d_range": (5, 9), "depth": "exhaustive"}
    bind = {name: f"n {sign} d + (d % 4 == 2 && n == 1234577)"}
    found = result(halfcheck.audit(FUSED, bind=bind, **options), name)
    assert (found.exhaustive, found.checked, found.wrong) == (True, 5 * 3_000_001, 1)
    assert (found.divisors_checked, found.wrong_divisors) == (5, 1)


def test_every_draw_of_every_input():
    options = {"rounding": "stochastic", "random_bits": 16, "x_range": (1, 1.0001)}
    bind = {
        "f32_to_bf16": "(uint16_t)((x_bits + r >> 16) + 2 * (x_bits == 0x3f800123 && r == 4321))"
    }
    report = halfcheck.audit(FUSED, bind=bind, depth="exhaustive", **options)
    found = result(report, "f32_to_bf16")
    assert (found.exhaustive, found.checked, found.wrong) == (True, 839 << 16, 1)


@pytest.mark.parametrize(
    ("seconds", "words"),
    [
        (0.1, "2 seconds"),
        (97, "97 seconds"),
        (200, "3.3 minutes"),
        (4e5, "4.6 days"),
        (1e11, "3,200 years"),
    ],
)
def test_durations(seconds, words):
    assert duration(seconds) == words
