"""A name is called as its signature says, or not at all; a type is judged on what it has."""

import pytest
from helpers import DATA, causes, result

import halfcheck

pytestmark = pytest.mark.long

FORMS = DATA / "forms.h"
IN_BOTH = ["attributed", "pointer", "alias", "&of_bits"]
IN_CPP = ["overloaded", "by_value_too", "lambda", "generic<uint32_t>", "FORWARDS_BITS"]
IN_CPP += ["FORWARDS_VALUE", "generic(x_bits)"]
# Names whose meaning is open, and what the message must offer.
UNCLEAR = {"generic": "`generic(x_bits)`", "of_pointer": "pointer", "(of_bits)": "not called"}


def audit_each(tmp_path, target, names):
    (tmp_path / "halfcheck.toml").write_text(
        "".join(
            f'[[implementation]]\nname = "{name}"\ntarget = "{target}"\n'
            f'bind.f32_to_f16 = "{name}"\n'
            for name in names
        )
    )
    return {r.backend: r for r in halfcheck.audit(tmp_path, depth="quick").results}


def test_names_in_cpp(tmp_path):
    found = audit_each(tmp_path, FORMS, [*IN_BOTH, *IN_CPP, *UNCLEAR])
    assert [name for name in found if found[name].status != "pass"] == list(UNCLEAR)
    for name, words in UNCLEAR.items():
        assert found[name].status == "error" and words in found[name].reason


def test_names_in_c(tmp_path):
    (tmp_path / "forms.c").write_text(f'#include "{FORMS}"\n')
    found = audit_each(tmp_path, "forms.c", [*IN_BOTH, "FORWARDS_BITS", "undeclared"])
    assert [each.status for each in found.values()] == ["pass"] * 4 + ["error"] * 2
    assert "`FORWARDS_BITS(x_bits)`" in found["FORWARDS_BITS"].reason


def test_names_that_take_narrow_bits():
    bind = {"f16_isnan": "is_nan<uint16_t>", "f16_neg": "NEGATED"}
    assert halfcheck.audit(FORMS, bind=bind)
    uncalled = halfcheck.audit(FORMS, bind={"f16_isnan": "[](uint16_t h) { return is_nan(h); }"})
    assert uncalled.exit_code == 2 and "not called" in uncalled.verdict


def test_dropped_high_bits_are_a_warning_but_a_sign_extension_is_none():
    bind = {"f32_to_f16": "tagged", "f16_neg": "(int)(int16_t)(x ^ 0x8000)", "i8_div": "n / d"}
    report = halfcheck.assert_conforms(FORMS, bind=bind, depth="quick")
    (warning,) = (notice for notice in report.notices if notice.startswith("Warning"))
    assert "f32_to_f16" in warning and "dropped on 1 of" in warning
    assert "1 warning" in report.verdict


def test_every_spelling_that_a_type_has_is_judged_and_named():
    ops = ["f32_to_f16", "f16_abs", "f16_m??", "f16_isnan"]
    report = halfcheck.audit(FORMS, type="forms::Twins", op=ops, depth="quick")
    spellings = {r.op: {f.spelling for f in r.violations} for r in report.results if r.wrong}
    assert spellings == {
        "f32_to_f16": {"`t = x`"},
        "f16_abs": {"`fabs(x)`"},
        "f16_max": {"`fmax(a, b)`"},
        "f16_isnan": {"`isnan(x)`", "`x.isnan()`"},
    }
    assert causes(result(report, "f32_to_f16")) == {"rounds-toward-zero"}
    assert result(report, "f16_min").status == "skipped"  # std::min is not the type's


def test_casts_that_move_bits_or_pass_through_bool_are_no_conversions():
    report = halfcheck.assert_conforms(FORMS, type="forms::Raw", depth="quick")
    judged = {found.op for found in report.results if found.status == "pass"}
    assert judged == {"f32_to_f16", "f16_to_f32", "f16_roundtrip", "f16_to_bool"}
    said = " ".join(notice for notice in report.notices if notice.startswith("Warning"))
    assert "constructor from u16 takes raw bits" in said and "cast to u16 gives raw bits" in said
    assert "generic code reads max()" in said


@pytest.mark.parametrize(
    ("name", "fmt", "judged"),
    [("Storage", "f16", "f16_isnan"), ("Brain", "bf16", "f32 i8 i16 u8 u16 bool")],
)
def test_the_compilers_own_conversions_are_not_held_against_a_type(name, fmt, judged):
    report = halfcheck.assert_conforms(FORMS, type=f"forms::{name}", format=fmt, depth="quick")
    passed = [r.op.removesuffix("_to_bf16") for r in report.results if r.status == "pass"]
    assert passed == judged.split()


def test_macros_named_like_our_own_words_and_a_path_with_a_quote(tmp_path):
    header = tmp_path / 'say "half".h'
    header.write_text(
        "#define U 3\n"
        "struct Half { short bits; bool isnan() const { return (bits & 0x7fff) > LIMIT; } };"
    )
    macros = ["R=1", "T=2", "A=3", "Same=4", "LIMIT=0x7c00"]
    assert halfcheck.audit(header, type="Half", define=macros, op="f16_isnan")
