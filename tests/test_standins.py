"""A CUDA stand-in does exactly what NVIDIA's header does, or does not compile."""

import re
import subprocess
from importlib.metadata import PackageNotFoundError
from importlib.util import find_spec
from unittest.mock import Mock

import pytest
from cffi import FFI
from helpers import DATA

import halfcheck
from halfcheck._errors import UnavailableError
from halfcheck._targets import glue
from halfcheck._targets.cuda import compiler, device
from halfcheck._targets.toolkit import cuda_headers

STANDINS = [glue.FOLDER / "cuda_standins"]
TOOLKIT = cuda_headers()
needs_toolkit = pytest.mark.skipif(not TOOLKIT, reason="no CUDA toolkit")

# Operands: halves a and b, bfloat16 g, float f, double d, long long n.
SIGNED = ["short", "int", "long", "long long"]
INTEGERS = [*SIGNED, *(f"unsigned {name}" for name in SIGNED), "char", "int8_t", "uint8_t", "bool"]
TRAITS = ["aggregate", "trivial", "trivially_copyable", "standard_layout"]
ALWAYS = [
    *(f"{name}({x})" for name in ("__float2half", "__float2half_rn") for x in "fdn"),
    *(f"__double2half({x})" for x in "fd"),
    *("__half2float(a)", "__half_as_ushort(a)", "__ushort_as_half(n)", "__half{}"),
    *("__half2{a, b}", "__half2_raw(__half2(a, b)).y", "__nv_bfloat16_raw(g).x"),
    *("CUDART_VERSION > 0", "__half2(__half2_raw{1, 2})"),
    *(
        fact
        for name in ("__half", "__half2", "__nv_bfloat16")
        for fact in (
            f"sizeof({name}) * 100 + alignof({name}) * 10 + alignof({name}_raw)"
            if name != "__nv_bfloat16"
            else f"sizeof({name}) * 10 + alignof({name})",
            " + ".join(f"{1 << i} * std::is_{t}_v<{name}>" for i, t in enumerate(TRAITS)),
            f"std::is_convertible_v<{name}, int> + 2 * std::is_convertible_v<double, {name}>",
        )
    ),
]
CONVERSIONS = [
    *(form.format(x) for form in ("__half({})", "a = {}", "__half{{{}}}") for x in "fdn"),
    *(f"__half(({name})n)" for name in INTEGERS),
    *(f"({name})a" for name in [*INTEGERS, "float"]),
    *("a = int(n)", "!a", "a && b", "bool(g)", "__half2float(d)", "__half2{1, 2.5}"),
]
OPERATORS = [
    *(f"a {op} b" for op in ["+", "-", "*", "/", "+=", "-=", "*=", "/="]),
    *(f"a {op} b" for op in ["==", "!=", "<", "<=", ">", ">="]),
    *("+a", "-a", "++a", "--a", "a++", "a--", "a++, a", "a--, a", "a * b + a"),
]
MIXED = ["a += f", "a *= d", "a -= 3"]
FALLBACKS = ["a + b", "a * b + a", "-a", "a < b"]  # in float, once the operators are off
NO_INTEGERS = "-D__CUDA_FP16_DISABLE_IMPLICIT_INTEGER_CONVERTS_FOR_HOST_COMPILERS__"
SWITCHES = [
    [],
    ["-D__CUDA_NO_HALF_OPERATORS__"],
    ["-D__CUDA_NO_HALF_CONVERSIONS__", "-D__CUDA_NO_BFLOAT16_CONVERSIONS__"],
    [NO_INTEGERS, "-D__CUDA_NO_BFLOAT16_OPERATORS__"],
]
DOUBTFUL = [
    *(f"{x} {op} {y}" for op in ("+", "<", "==") for x, y in ("af", "da", "an", "ag", "gf", "gg")),
    *("double(a)", "a = 1L", "a = 1.0L", "f += a", "n += a", "a % b", "~a", "a << 1", "a.__x"),
    *("n ? a : f", "__half(g)", "a = g", "g = a", "g = f", "__nv_bfloat16{1}", "g.__x"),
    *("__half2{a}", "__half2(a)", "__float2half(a)", "__half2float(g)"),
]


def build(folders, source, *flags):
    includes = [f"-I{folder}" for folder in folders]
    command = ["c++", "-std=gnu++17", "-w", *includes, *map(str, flags), "-x", "c++", "-"]
    return subprocess.run(command, input=source, capture_output=True, text=True)


def outputs(folders, tmp_path, lines, flags):
    (tmp_path / "expressions.inc").write_text("\n".join(lines))
    source, program = (DATA / "standins.cpp").read_text(), tmp_path / "program"
    done = build(folders, source, f"-I{tmp_path}", "-o", program, *flags)
    assert not done.returncode, done.stderr
    return subprocess.check_output(program, text=True).splitlines()


@needs_toolkit
@pytest.mark.parametrize(
    ("flags", "expressions"),
    [
        ([], ALWAYS + CONVERSIONS + OPERATORS + MIXED),
        ([NO_INTEGERS, "-D__CUDA_NO_HALF_OPERATORS__"], [*FALLBACKS, "a * 3", "double(a)"]),
    ],
)
def test_the_bits_are_nvidias(tmp_path, flags, expressions):
    lines = [f"CHECK({each})" for each in expressions]
    ours, theirs = (
        dict(zip(expressions, outputs(folders, tmp_path, lines, ["-Og", *flags]), strict=True))
        for folders in (STANDINS, TOOLKIT)
    )
    assert ours == theirs


@needs_toolkit
@pytest.mark.parametrize("flags", SWITCHES)
def test_the_same_expressions_are_refused(flags):
    expressions = CONVERSIONS + OPERATORS + MIXED + DOUBTFUL
    operands = "__half a, __half b, __nv_bfloat16 g, float f, double d, long long n"
    source = "#include <cuda_bf16.h>\n#include <stdint.h>\n#line 1\n" + "".join(
        f"void case{i}({operands}) {{ (void)({each}); }}\n" for i, each in enumerate(expressions)
    )

    def refused(folders):
        unlimited = ["-ferror-limit=0"] * ("__clang__" in build(folders, "", "-E", "-dM").stdout)
        log = build(folders, source, "-fsyntax-only", *unlimited, *flags).stderr
        return {expressions[int(n) - 1] for n in re.findall(r"<stdin>:(\d+):\d+: error", log)}

    assert set() < refused(STANDINS) == refused(TOOLKIT)


@pytest.mark.parametrize(
    "expression",
    ["float(g)", "__nv_bfloat16{1}", "g * g", "__half(g)", "p + p", "__hmul(p.x, p.y)"],
)
def test_what_is_not_implemented_does_not_build(tmp_path, expression):
    source = (
        f"#include <cuda_bf16.h>\nauto f(__nv_bfloat16 g, __half2 p) {{ return {expression}; }}"
    )
    log = build(STANDINS, source + "\nint main() {}", "-o", tmp_path / "program").stderr
    assert re.search("CUDA toolkit|operator\\+|invalid operands|__hmul", log)


def test_version_macros_are_there_and_the_users_macros_do_no_harm():
    source = "#include <cuda.h>\n#include <cublas_v2.h>\n"
    source += "static_assert(CUDA_VERSION == 13000 && CUDART_VERSION == 13000);"
    macros = ["-DT=int", *(f"-D{name}=1" for name in ("R", "value", "bits", "raw", "code"))]
    assert not build(STANDINS, source, "-fsyntax-only", *macros).stderr


@needs_toolkit
def test_nvidias_own_functions_give_the_cuda_nans():
    bind = {
        "bf16_to_f32": "__bfloat162float",
        "f32_to_e4m3fn": "__nv_cvt_float_to_fp8(x, __NV_NOSAT, __NV_E4M3)",
        "f64_to_e5m2": "__nv_cvt_double_to_fp8(x, __NV_NOSAT, __NV_E5M2)",
        "f64_to_f16": "__double2half",
        "f16_to_f64": "__half2float",
    }
    halfcheck.assert_conforms("<cuda_fp8.h>", bind=bind, nan="cuda", depth="quick")


def test_verdicts_without_a_toolkit(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_HOME", str(tmp_path))
    (tmp_path / "code.cuh").write_text(
        "#include <cuda_fp16.h>\n"
        "inline __half narrow(double x) { return x; }\n"
        "inline __half unfused(__half a, __half b, __half c) { return a * b + c; }\n"
    )
    bind = {"f64_to_f16": "narrow", "f16_mulAdd": "unfused"}
    report = halfcheck.audit(tmp_path / "code.cuh", bind=bind, op=list(bind), depth="quick", jobs=1)
    assert {r.op: r.wrong for r in report.results} == {"f64_to_f16": 0, "f16_mulAdd": 26_662}


@pytest.mark.skipif(not find_spec("cupy"), reason="CuPy is not installed")
def test_nvrtc_takes_the_branches_that_nvcc_takes():
    source = """
    #include <limits.h>
    #if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ || FLT_MANT_DIG != 24 || DBL_MANT_DIG != 53
    #error
    #elif ULONG_MAX <= UINT_MAX || SIZE_MAX <= UINT_MAX || USHRT_MAX != 65535
    #error
    #endif
    #include <limits>
    struct own {};
    template <> struct std::numeric_limits<own> { static const int digits = 11; };
    static_assert(std::numeric_limits<const own>::digits == 11);
    static_assert(LONG_MAX == std::numeric_limits<long>::max());
    """
    flags = ["-arch=sm_90", "-default-device", "-std=c++17", "-w"]
    flags += [f"-I{folder}" for folder in compiler.include_folders()]
    assert not compiler.compile_source(source, flags)[1]


@pytest.mark.parametrize(
    ("package", "capability", "refusal"),
    [
        ("cupy-cuda13x", (7, 0), "capability 7.0, and CUDA 13 needs 7.5.*cuda12"),
        ("cupy-cuda13x", (7, 5), None),
        ("cupy-cuda13x", (6, 1), "capability 6.1, and halfcheck needs 7.0$"),
        ("cupy-cuda12x", (7, 0), None),
        ("cupy", (7, 2), None),
    ],
)
def test_a_gpu_too_old_for_the_compiler_is_refused(monkeypatch, package, capability, refusal):
    def version(name):
        if name != package:
            raise PackageNotFoundError(name)
        return "14.0"

    def attribute(value, which, _):
        value[0] = capability[which - 75]

    driver = Mock(cuInit=lambda _: 0, cuDeviceGet=lambda *_: 0, cuDeviceGetAttribute=attribute)
    monkeypatch.setattr(FFI, "dlopen", lambda *_: driver)
    monkeypatch.setattr(device, "declared", lambda _: FFI())
    monkeypatch.setattr(device, "find_spec", lambda _: True)
    monkeypatch.setattr(device.metadata, "version", version)
    if refusal:
        with pytest.raises(UnavailableError, match=refusal):
            device.first_gpu.__wrapped__()
    else:
        assert device.first_gpu.__wrapped__().architecture == "sm_{}{}".format(*capability)
