"""Code in JavaScript, Rust, Go, Java and Verilog."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import DATA, ROOT, causes, finding, result
from helpers import halfcheck as command

import halfcheck

pytestmark = pytest.mark.long

OWN, EXAMPLES = DATA / "languages", ROOT / "examples"
TOOLS = {".js": "node", ".mjs": "node", ".rs": "rustc", ".go": "go", ".java": "javac"}


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


def audit(target, bind, **options):
    need(*filter(None, [TOOLS.get(Path(target).suffix), options.get("cxx")]))
    return halfcheck.audit(target, bind=bind, **{"depth": "quick", "jobs": 1, **options})


@pytest.mark.parametrize(
    ("path", "narrow", "widen"),
    [
        ("javascript/bfloat16.mjs", "toBfloat16", "fromBfloat16"),
        ("rust/bfloat16.rs", "Bfloat16::from_f32", "Bfloat16::to_f32"),
        ("go/bfloat16.go", "bfloat16.FromFloat32", "Bfloat16.Float32"),
        ("java/Bfloat16.java", "fromFloat", "Bfloat16.toFloat"),
    ],
)
def test_each_example_has_its_fault_on_every_input_of_a_range(path, narrow, widen):
    bind = {"f32_to_bf16": narrow, "bf16_to_f32": widen}
    report = audit(EXAMPLES / path, bind, depth="full", x_range=(1, 256))
    found = result(report, "f32_to_bf16")
    assert (causes(found), found.wrong, found.exhaustive) == ({"rounds-ties-away"}, 512, True)
    assert result(report, "bf16_to_f32").status == "pass"


@pytest.mark.parametrize("name", ["kinds.js", "kinds.rs", "kinds.go", "Kinds.java"])
def test_names_expressions_crashes_and_misfits(name):
    bind = {"f32_to_bf16": "narrow", "bf16_lt": "less", "i64_div": "divide", "bf16_to_f32": "dies"}
    bind |= {"bf16_mul": "narrow(widen(a) * widen(b))", "f32_to_e5m2": "rounded", "f16_neg": "gone"}
    report = audit(OWN / name, bind)
    for op in ("f32_to_bf16", "bf16_lt", "i64_div", "bf16_mul"):
        assert result(report, op).status == "pass", result(report, op).reason
    crash = finding(result(report, "bf16_to_f32"), "crash")
    assert crash.witness.inputs == ["0x4049"] and "no pi" in crash.detail
    assert (
        result(report, "f16_neg").status == "error" and "gone" in result(report, "f16_neg").reason
    )
    assert result(report, "f32_to_e5m2").status == "error"


@pytest.mark.parametrize("name", ["kinds.js", "kinds.rs", "kinds.go", "Kinds.java"])
def test_rows_of_pairs_are_those_of_the_edge_cases(name):
    bind = {"bf16_sub": "narrow(widen(a) - widen(b))"}
    (found,) = audit(OWN / name, bind, depth="full", x_range=(2**-12, 2**12)).results
    assert (found.status, found.exhaustive) == ("pass", True), found.reason


CUT = """
const bits = new Uint32Array(2);
const f32 = new Float32Array(bits.buffer), f64 = new Float64Array(bits.buffer);
export const cut = (x) => ((f32[0] = x), bits[0] >>> 16);
export const highWord = (x) => ((f64[0] = x), x === x ? cut(x) : 0x7f80 | bits[1] >>> 13 & 0x7f);
"""


@pytest.mark.parametrize(("op", "name"), [("f32_to_bf16", "cut"), ("f64_to_bf16", "highWord")])
def test_javascript_that_loses_signalling_nans_is_caught(tmp_path, op, name):
    (tmp_path / "cut.mjs").write_text(CUT)
    (found,) = audit(tmp_path / "cut.mjs", {op: name}, rounding="toward-zero").results
    assert "nan-becomes-infinity" in causes(found)


def test_numbers_in_place_of_bits_give_no_verdict():
    (found,) = audit(OWN / "kinds.js", {"f32_to_bf16": "rounded"}).results
    assert found.status == "error" and "raw bits" in found.reason


def test_a_missing_toolchain_is_named(tmp_path):
    for tool in ("cc", "gcc", "as", "ld"):
        (tmp_path / tool).symlink_to(shutil.which(tool))
    for name, tool in (("kinds.js", "node"), ("kinds.v", "verilator"), ("Kinds.java", "javac")):
        words = "audit", OWN / name, "--bind=bf16_lt=less"
        done = command(*words, env=os.environ | {"PATH": str(tmp_path)})
        assert done.returncode == 2 and f"{tool} " in done.stderr and "installed" in done.stderr


def test_an_npm_package_by_its_name_and_a_reproducer(tmp_path):
    need("node")
    package = tmp_path / "node_modules" / "@scope" / "brain-float"
    package.mkdir(parents=True)
    shutil.copy(EXAMPLES / "javascript" / "bfloat16.mjs", package)
    (package / "main.mjs").write_text('export * as util from "./bfloat16.mjs";')
    (package / "package.json").write_text(json.dumps({"exports": {"import": "./main.mjs"}}))
    words = "--bind=f32_to_bf16=util.toBfloat16", "--depth=quick", "--out=out"
    assert command("audit", "@scope/brain-float", *words, cwd=tmp_path).returncode == 1
    (fault,) = halfcheck.read_report(tmp_path / "out").results[0].violations
    assert "WRONG" in command(*shlex.split(fault.reproducer)[1:], cwd=tmp_path).stdout
    assert "npm install" in command("audit", "npm:absent", *words, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("package", "bind", "cause"),
    [
        ("apache-arrow", {"f64_to_f16": "util.float64ToUint16"}, "carry-lost"),
        ("three", {"f32_to_f16": "DataUtils.toHalfFloat"}, "rounds-toward-zero"),
    ],
)
def test_real_npm_packages(monkeypatch, package, bind, cause):
    if not (folder := os.environ.get("HALFCHECK_NPM")):
        pytest.skip("HALFCHECK_NPM is not set")
    monkeypatch.chdir(folder)
    assert cause in causes(audit(package, bind).results[0])


@pytest.mark.parametrize(
    ("tool", "pattern", "name"),
    [
        ("cargo", "cargo/registry/half-1*", "f16::from_f32"),
        ("go", "gocode/src/github.com/x448/float16", "float16.Fromfloat32"),
    ],
)
def test_debians_crate_and_go_package(tool, pattern, name):
    need(tool)
    if not (folder := next(Path("/usr/share").glob(pattern), None)):
        pytest.skip(f"{pattern} is not installed")
    assert audit(folder, {"f32_to_f16": name})


def test_a_class_in_a_jar(tmp_path):
    need("javac", "jar")
    subprocess.run(["javac", "-d", tmp_path, OWN / "Kinds.java"], check=True)
    subprocess.run(["jar", "cf", "kinds.jar", "org"], cwd=tmp_path, check=True)
    assert audit(tmp_path / "kinds.jar", {"f32_to_bf16": "org.example.Kinds.narrow"})


def test_an_edit_is_seen(tmp_path):
    path = tmp_path / "with space.rs"
    for shift, passes in ((16, True), (15, False)):
        path.write_text(f"\ufefffn widen(x: u16) -> u32 {{ (x as u32) << {shift} }}\r\n")
        assert audit(path, {"bf16_to_f32": "widen"}).passed == passes


@pytest.mark.parametrize("simulator", ["verilator", "iverilog"])
def test_a_pipeline_with_flags(simulator):
    target, bind = EXAMPLES / "verilog" / "f32_to_bf16.sv", {"f32_to_bf16": "f32_to_bf16"}
    options = {"cxx": simulator, "x_range": (0, 2), "flags": True}
    (found,) = audit(target, bind, latency=2, **options).results
    assert (causes(found), "--tininess before" in found.passes_with) == ({"other-tininess"}, True)
    assert "give --latency 2" in audit(target, bind, latency=3, **options).results[0].reason
    assert causes(audit(target, bind, **options).results[0]) == {"other-tininess"}


def test_verilators_rows():
    target, bind = EXAMPLES / "verilog" / "f32_to_f16.v", {"f32_to_f16": "f32_to_f16"}
    options = {"cxx": "verilator", "depth": "full", "x_range": (1, 4), "define": ["NO_STICKY"]}
    (found,) = audit(target, bind, **options).results
    assert (causes(found), found.wrong) == ({"sticky-bits-lost"}, 1024 * 4095)


def in_icarus(op, text, **options):
    return audit(OWN / "kinds.v", {op: text}, cxx="iverilog", **options).results[0]


def test_ports_go_in_their_order_or_as_they_are_spelled():
    assert in_icarus("bf16_lt", "less", x_range=(-2, 2)).status == "pass"
    assert "narrow(.in(x), .mode(?), .out(result))" in in_icarus("f32_to_bf16", "narrow").reason
    assert (
        "mode is not connected" in in_icarus("f32_to_bf16", "narrow(.in(x), .out(result))").reason
    )
    options = {"rounding": "dynamic", "x_range": (-1.1, -1)}
    text = "narrow(.in(x), .mode(rounding), .out(result))"
    assert in_icarus("f32_to_bf16", text, **options).status == "pass"


def test_a_module_that_needs_its_operand_held():
    def widened(text, **options):
        options |= {"cxx": "verilator", "latency": 1}
        return audit(OWN / "kinds.v", {"bf16_to_f32": text}, **options).results[0]

    assert "--interval 2" in widened("widen_slowly").reason
    assert widened("widen_slowly", interval=2).status == "pass"
    assert causes(widened("widen_slowly", interval=1)) == {"lanes-mixed"}
    text = "widen_slowly #(.SHIFT(1)) (.clk(clk), .rst_n(!reset), .in(x), .out(result))"
    assert widened(text, interval=2).status == "fail"


def test_an_undefined_bit_is_no_value():
    found = in_icarus("bf16_to_f32", "undefined_at_pi")
    assert finding(found, "not-a-value").witness.inputs == ["0x4049"]


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        (
            "thread 'main' panicked at a.rs:1:2:\nno pi\nnote: run with `RUST_BACKTRACE=1`\n",
            "no pi",
        ),
        (
            "panic: no pi\n\ngoroutine 1 [running]:\nmain.f()\n\t/a.go:3\nexit status 2",
            "panic: no pi",
        ),
        (
            "/a.js:1\nthrow new Error('x');\n^\n\nError: no pi\n    at f (/a.js)\n\nNode.js v20",
            "Error: no pi",
        ),
        (
            'Exception in thread "main" a.BadException: no pi\n\tat A.f(A.java:1)',
            "a.BadException: no pi",
        ),
        (
            "Traceback (most recent call last):\n  raise KeyError('a')\nKeyError: 'a'\n",
            "KeyError: 'a'",
        ),
        ("starting\nit went wrong\n", "it went wrong"),
    ],
)
def test_the_useful_part_of_a_programs_stderr(tmp_path, printed, expected):
    (tmp_path / "printed").write_text(printed)
    program = shlex.join(["sh", "-c", 'cat "$0" >&2; exit 1', str(tmp_path / "printed")])
    (found,) = halfcheck.audit(program, exec=True, op="e2m1_neg", depth="quick", jobs=1).results
    assert found.reason.endswith(f"after printing: {expected}")


def test_ports_in_another_order_give_no_verdict(tmp_path):
    path = tmp_path / "divider.v"
    path.write_text(
        "module divider (input [7:0] divisor, dividend, output [7:0] quotient);\n"
        "  assign quotient = divisor ? dividend / divisor : 0;\nendmodule\n"
    )
    (found,) = audit(path, {"u8_div": "divider"}, cxx="iverilog").results
    assert found.status == "error" and "not in the order" in found.reason


@pytest.mark.parametrize(
    ("name", "start", "variable"),
    [
        ("own.mjs", "export let flags; export", "flags"),
        ("own.cjs", "exports.flags = 0; exports.widen =", "exports.flags"),
        ("own.js", "let flags; exports.widen =", "flags"),
    ],
)
def test_javascript_sees_a_variable_change(tmp_path, name, start, variable):
    (tmp_path / name).write_text(f"""{start} function widen(x) {{
        {variable} = (x & 0x7fff) > 0x7f80 && !(x & 0x40) ? 16 : 0;
        return new Float32Array(new Uint32Array([x << 16]).buffer)[0];
    }}""")
    bind = {"bf16_to_f32": "widen", "bf16_to_f32.flags": "(widen(x), flags)"}
    assert audit(tmp_path / name, bind, flags=True)


def test_a_rust_type_that_only_has_the_size_gives_no_verdict():
    (found,) = audit(OWN / "kinds.rs", {"bf16_lt": "Some(less(a, b))"}).results
    assert found.status == "error" and "Option<bool>" in found.reason
