"""Real C and C++ on the first try: suggestions, include folders, standards and errors."""

import json
import shlex

import pytest
from helpers import halfcheck as command

import halfcheck

pytestmark = pytest.mark.long

WIDEN = """
static inline float widen(unsigned short x) {
    union { unsigned bits; float value; } both = {(unsigned)x << SHIFT};
    return both.value;
}
"""


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / next(iter(files))


def audit(path, **options):
    return halfcheck.audit(path, bind={"bf16_to_f32": "widen"}, jobs=1, **options)


def suggested(path):
    with pytest.raises(halfcheck.HalfcheckError) as raised:
        halfcheck.audit(path)
    return shlex.split(str(raised.value).partition("Try: ")[2])[3:]


@pytest.mark.parametrize(
    ("name", "op"),
    [
        *[(name, "f32_to_f16") for name in ("FloatToHalf", "toHalfFloat", "f2h")],
        *[(name, "f16_to_f32") for name in ("GGML_FP16_TO_FP32", "float_from_half", "half2float")],
        ("fp16_ieee_from_fp32_value", "f32_to_f16"),
        ("doubleToBFloat16", "f64_to_bf16"),
        ("fp8_e4m3fnuz_to_float", "e4m3fnuz_to_f32"),
        *[
            (name, None)
            for name in ("ImageAlphaPremultiply", "toString", "behalf_to_float", "half")
        ],
    ],
)
def test_what_a_name_spells(tmp_path, name, op):
    # A Python function has no types, so only its name can tell what it converts.
    path = write(tmp_path, {"own.py": f"def {name}(x): return x"})
    assert suggested(path) == (["--bind", f"{op}={name}"] if op else [])


def test_a_name_may_start_with_underscores(tmp_path):
    # Python hides such a name, so this is C. Only the name says that x holds a float's bits.
    path = write(tmp_path, {"own.c": "unsigned short __float2half(unsigned x) { return x; }"})
    assert suggested(path) == ["--bind", "f32_to_f16=__float2half"]


def test_functions_are_chosen_by_signature_and_never_run(tmp_path):
    text = f"""
        #include <stdio.h>
        __attribute__((constructor)) static void on_load(void) {{ fopen("{tmp_path}/ran", "w"); }}
        void ImageAlphaPremultiply(int *image) {{}}
        int set_mode(int a, int b) {{ return a; }}
        const char *half_to_float_name(int kind) {{ return ""; }}
        unsigned short float_to_half_declared_only(float x);
        float HalfToFloat(unsigned short x) {{ return x; }}
        unsigned fast_mod(unsigned n, unsigned d) {{ return n % d; }}
        float divide(float a, float b) {{ return a / b; }}
    """
    words = suggested(write(tmp_path, {"tools.c": text}))
    assert sorted(words[1::2]) == ["f16_to_f32=HalfToFloat", "u32_rem=fast_mod"]
    assert not (tmp_path / "ran").exists()


def test_a_class_behind_an_export_macro_is_found(tmp_path):
    text = """
        #define MY_EXPORT __attribute__((visibility("default")))
        namespace my { struct Float16Tag {};
        class MY_EXPORT Float16 final {
            unsigned short bits;
          public:
            Float16() = default;
            explicit Float16(float x) : bits(x) {}
            explicit operator float() const { return bits; }
        }; }
    """
    assert suggested(write(tmp_path, {"type.h": text})) == ["--type", "my::Float16"]


def test_include_folders_are_implied_by_the_headers_own_lines(tmp_path):
    files = {
        "lib/src/my/util/brain.h": '#include "my/config.h"\n' + WIDEN,
        "lib/src/my/config.h": "#include <my/shift.h>\n",
        "lib/include/my/shift.h": "#define SHIFT 16\n",
    }
    report = audit(write(tmp_path, files))
    assert report.passed and "imply -I" in report.backends[0].notes[0]


def test_flags_come_from_compile_commands(tmp_path):
    path = write(tmp_path, {"brain.h": '#include "made.h"\n' + WIDEN, "build/gen/made.h": ""})
    write(tmp_path, {"user.cc": '#include "brain.h"', "other.cc": ""})

    def with_shifts(**shifts):
        entries = [
            {"directory": f"{tmp_path}/build", "file": f"../{name}.cc"}
            | {"command": f"c++ -I gen -DSHIFT={shift} -Werror -MD -MF a.d -o a.o -c ../{name}.cc"}
            for name, shift in shifts.items()
        ]
        (tmp_path / "build" / "compile_commands.json").write_text(json.dumps(entries))
        return audit(path, compile_commands=tmp_path / "build").results[0]

    assert with_shifts(other=15, user=16).status == "pass"
    assert with_shifts(other=16, user=15).status == "fail"
    assert "different flags" in with_shifts(other=16, third=15).reason
    (tmp_path / "bad.json").write_text("{}")
    assert (
        "not a JSON list" in audit(path, compile_commands=tmp_path / "bad.json").results[0].reason
    )


def test_a_newer_standard_is_tried(tmp_path):
    text = "#include <bit>\nfloat widen(unsigned short x) { return std::bit_cast<float>(x << 16); }"
    report = audit(write(tmp_path, {"new.h": text}))
    assert report.passed and "gnu++20" in " ".join(report.backends[0].notes)


def test_the_error_shown_is_that_of_cpp(tmp_path):
    text = "namespace a { int f() { return first_missing + second_missing + third_missing; } }"
    done = command("audit", write(tmp_path, {"bad.h": text}), "--bind=bf16_to_f32=widen")
    assert done.returncode == 2 and "first_missing" in done.stderr


@pytest.mark.parametrize(
    "flags",
    ["@own.rsp", "-Wp,-DSHIFT=16", "-Xclang -include -Xclang shift.h", "--include=shift.h"],
)
def test_a_macro_is_taken_however_the_command_spells_it(tmp_path, flags):
    entry = {"directory": str(tmp_path), "file": "a.h", "command": f"cc {flags} -c a.h"}
    files = {"a.h": WIDEN, "own.rsp": "-D SHIFT=16", "shift.h": "#define SHIFT 16"}
    path = write(tmp_path, files | {"compile_commands.json": json.dumps([entry])})
    assert audit(path, compile_commands=tmp_path)
