"""The code that is judged is the code that its project builds."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from helpers import causes, finding
from helpers import halfcheck as command

import halfcheck

pytestmark = pytest.mark.long


def need(*tools):
    for tool in tools:
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        os.utime(folder / name, (1e9, 1e9))  # Every version of a file has the same, old date.


def listing(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def audit(target, function, **options):
    return halfcheck.audit(target, bind={"bf16_to_f32": function}, jobs=1, **options)


def status(target, function, **options):
    report = audit(target, function, **options)
    assert report.exit_code != 2, report.verdict
    return report.exit_code


def crate(name, more=""):
    return f'[package]\nname = "{name}"\nversion = "1.0.0"\nedition = "2021"\n{more}'


def rust(shift):
    return f"pub fn widen(x: u16) -> u32 {{ (x as u32) << {shift} }}\n"


def test_a_rust_file_is_built_with_its_crates_features(tmp_path):
    need("cargo")
    features = '[features]\ndefault = ["fast"]\nfast = []\nexact = []\nextra = []\n'
    files = {
        "Cargo.toml": crate("floats", features + '[lib]\ncrate-type = ["staticlib"]\n'),
        "src/lib.rs": "#![no_std]\n#![forbid(unsafe_code)]\nmod inner;\n"
        '#[cfg(feature = "extra")] mod extra;\nconst WIDTH: u32 = 16;\n',
        "src/inner.rs": "fn widen(x: u16) -> u32 {\n"
        '    let short = cfg!(feature = "fast") && !cfg!(feature = "exact");\n'
        "    (x as u32) << crate::WIDTH - short as u32\n}\n",
        "src/extra.rs": rust(16),
    }
    write(tmp_path, files)
    before = listing(tmp_path)
    assert status(tmp_path / "src/inner.rs", "widen") == 1
    assert status(tmp_path / "src/inner.rs", "widen", define=["exact"]) == 0
    assert "-D FEATURE" in audit(tmp_path / "src/extra.rs", "widen").verdict
    assert listing(tmp_path) == before


def test_a_workspaces_patch_profile_and_flags_apply(tmp_path):
    need("cargo")
    patch = '[workspace]\nmembers = ["app"]\n[patch.crates-io]\nbits = { path = "fork" }\n'
    check = "cfg!(all(debug_assertions, tuned))"
    files = {
        "Cargo.toml": patch + "[profile.release]\ndebug-assertions = true\n",
        ".cargo/config.toml": '[build]\nrustflags = ["--cfg=tuned"]\n'
        '[source.crates-io]\nreplace-with = "own"\n[source.own]\ndirectory = "vendor"\n',
        "vendor/bits/Cargo.toml": crate("bits"),
        "vendor/bits/.cargo-checksum.json": '{"files": {}}',
        "vendor/bits/src/lib.rs": rust(15),
        "fork/Cargo.toml": crate("bits"),
        "fork/src/lib.rs": rust(f"(15 + {check} as u32)"),
        "app/Cargo.toml": crate("app", '[dependencies]\nbits = "1"\n'),
        "app/src/main.rs": "fn widen(x: u16) -> u32 { bits::widen(x) }\nfn main() {}\n",
    }
    write(tmp_path, files)
    assert status(tmp_path / "app", "widen", cflags="-Cdebuginfo=0") == 0
    assert "one crate's folder" in audit(tmp_path, "widen").verdict


def go(body, head=""):
    return f"{head}package floats\n{body}\n"


def test_a_go_file_is_built_with_its_package(tmp_path):
    need("go")
    files = {
        "go.mod": "module example.com/floats\ngo 1.16\n",
        "widen.go": go(
            "var shift = 16\nfunc widen(x uint16) uint32 { return uint32(x) << shift }",
            "/*\npackage floats widens.\n*/\n",
        ),
        "tuned.go": go("func init() { shift = 15 }", "//go:build !plain\n// +build !plain\n\n"),
        "widen_test.go": go("this does not compile"),
    }
    write(tmp_path, files)
    assert status(tmp_path / "widen.go", "widen") == 1
    assert status(tmp_path / "widen.go", "floats.widen", cflags="-tags=plain") == 0
    assert "-tags" in audit(tmp_path / "tuned.go", "widen", cflags="-tags=plain").verdict


def test_go_with_assembly_and_loose_go_files(tmp_path):
    need("go")
    head = '#include "textflag.h"\nTEXT ·Widen(SB),NOSPLIT,$0-12\n'
    widen = "func Widen(x uint16) uint32 { return uint32(x) << 16 }\nfunc main() {}\n"
    files = {
        "package/widen.go": go("func Widen(x uint16) uint32"),
        "package/w_amd64.s": head + "MOVWLZX x+0(FP), AX\nSHLL $16, AX\nMOVL AX, ret+8(FP)\nRET\n",
        "package/w_arm64.s": head + "MOVHU x+0(FP), R0\nLSL $16, R0\nMOVW R0, ret+8(FP)\nRET\n",
        "loose/one.go": f"package main\n{widen}",
        "loose/two.go": f"package main\n{widen.replace('16 }', '15 }')}",
    }
    write(tmp_path, files)
    assert status(tmp_path / "package/widen.go", "Widen") == 0
    assert [status(tmp_path / f"loose/{name}.go", "Widen") for name in ("one", "two")] == [0, 1]


def javascript(shift):
    return f"(x => new Float32Array(new Uint32Array([x << {shift}]).buffer)[0])"


@pytest.mark.parametrize(
    "manifest",
    [
        {"main": "old.cjs", "exports": "./new.mjs"},
        {"main": "old.cjs", "exports": {".": {"node": "./new.mjs", "default": "./old.cjs"}}},
        {"exports": {"require": "./new.cjs"}},
        {"main": "new"},
    ],
)
def test_a_node_package_is_entered_as_node_enters_it(tmp_path, manifest):
    need("node")
    files = {
        "package.json": json.dumps(manifest),
        "index.js": f"exports.widen = {javascript(16)};",
        "old.cjs": f"exports.widen = {javascript(16)};",
        "new.mjs": f"export const widen = {javascript(15)};",
        "new.cjs": f"exports.widen = {javascript(15)};",
        "new.js": f"exports.widen = {javascript(15)};",
    }
    write(tmp_path, files)
    assert status(tmp_path, "widen") == 1


def test_only_what_a_module_exports_is_suggested(tmp_path):
    need("node")
    text = f"function toBf16(x) {{}}\nconst f = {javascript(16)};\nexport {{ f as bf16ToFloat }};"
    write(tmp_path, {"own.mjs": text})
    said = command("audit", "own.mjs", cwd=tmp_path).stderr
    assert said.endswith("--bind bf16_to_f32=bf16ToFloat\n") and "toBf16" not in said
    assert "only what it exports" in audit(tmp_path / "own.mjs", "toBf16").verdict


def test_typescript_is_stripped_by_its_project_or_refused_with_the_reason(tmp_path):
    need("node")
    files = {
        "shift.ts": "export const N: number = 16;",
        "widen.ts": f'import {{ N }} from "./shift";\nexport const widen = {javascript("N")};',
    }
    write(tmp_path, files)
    report = audit(tmp_path / "widen.ts", "widen")
    assert report.passed or "can't strip its types" in report.verdict
    if npm := os.environ.get("HALFCHECK_NPM"):
        for compiler in ("esbuild", "typescript"):
            _with_a_compiler(tmp_path / compiler, Path(npm, "node_modules", compiler))


def _with_a_compiler(project, compiler):
    """Under these settings a field that is declared again keeps its value."""
    settings = {"useDefineForClassFields": False, "paths": {"@/*": ["./src/*"]}, "target": "es2020"}
    files = {
        "tsconfig.json": json.dumps({"compilerOptions": settings}),
        "src/base.ts": "export class Base { shift: number = 16; }",
        "src/widen.ts": 'import { Base } from "@/base";\n'
        "class Own extends Base { shift!: number; }\nconst N = new Own().shift;\n"
        f"export const widen = {javascript('N')};",
    }
    write(project, files)
    (project / "node_modules").mkdir()
    (project / "node_modules" / compiler.name).symlink_to(compiler)
    assert status(project / "src/widen.ts", "widen") == 0


def test_a_language_that_cannot_be_built_is_named(tmp_path):
    write(tmp_path, {"half.zig": "pub fn widen() void {}"})
    done = command("audit", "half.zig", "--bind=bf16_to_f32=widen", cwd=tmp_path)
    assert done.returncode == 2 and "Zig" in done.stderr and "--exec" in done.stderr


def test_javascript_gives_the_same_counts_in_every_run(tmp_path):
    need("node")
    text = "const f = new Float32Array(1), u = new Uint32Array(f.buffer);\n"
    text += "export function widen(h) { u[0] = h << 16; return f[0]; }\n"
    text += "export function cut(x) { f[0] = x; return u[0] >>> 16; }\n"
    write(tmp_path, {"own.mjs": text})
    bind, seen = {"bf16_to_f32": "widen", "f32_to_bf16": "cut"}, set()
    for jobs in (1, 2, 1, 2):
        options = {"nan": "x86", "rounding": "toward-zero", "depth": "quick", "jobs": jobs}
        results = halfcheck.audit(tmp_path / "own.mjs", bind=bind, **options).results
        seen.add(tuple((r.op, f.cause, f.count, f.digest) for r in results for f in r.findings))
    (findings,) = seen
    assert ("f32_to_bf16", "nan-becomes-infinity") in [each[:2] for each in findings]
    assert "bf16_to_f32" not in [each[0] for each in findings]


def test_a_java_class_is_built_with_its_module_and_resources(tmp_path):
    need("javac")
    root = tmp_path / "src/main"
    files = {
        "java/module-info.java": "module org.floats { exports org.floats; }",
        "java/org/floats/Brain.java": """package org.floats;
            public class Brain {
                static int shift = 16;
                static { try { Class.forName("org.floats.fast.Tuning"); } catch (Exception e) {} }
                public static void use(int bits) { shift = bits; }
                static int widen(short x) { return (x & 0xffff) << shift; }
            }""",
        "java/org/floats/fast/Tuning.java": """package org.floats.fast;
            class Tuning { static {
                try { org.floats.Brain.use(Tuning.class.getResourceAsStream("/shift").read()); }
                catch (java.io.IOException e) {}
            } }""",
    }
    for shift, expected in ((15, 1), (16, 0)):
        write(root, files | {"resources/shift": chr(shift)})
        assert status(root / "java/org/floats/Brain.java", "widen") == expected


def test_a_java_class_without_a_package_finds_its_resources(tmp_path):
    need("javac")
    text = """class Brain {
        static final int SHIFT = Brain.class.getResource("/short") == null ? 16 : 15;
        static int widen(short x) { return (x & 0xffff) << SHIFT; }
    }"""
    write(tmp_path, {"main/java/Brain.java": text, "main/resources/short": ""})
    assert status(tmp_path / "main/java/Brain.java", "widen") == 1


# For each language: its tool, the target, its files, and a file that it only depends on.
DEPENDENCIES = {
    "rust": (
        "cargo",
        "app",
        {
            "app/Cargo.toml": crate("app", '[dependencies]\nbits = { path = "../bits" }\n'),
            "app/src/lib.rs": "pub use bits::widen;",
            "bits/Cargo.toml": crate("bits"),
        },
        ("bits/src/lib.rs", rust("SHIFT")),
    ),
    "go": (
        "go",
        "app",
        {
            "app/go.mod": "module app\ngo 1.18\nrequire bits v0.0.0\nreplace bits => ../bits\n",
            "app/app.go": go('import "bits"\nfunc widen(x uint16) uint32 { return bits.Widen(x) }'),
            "bits/go.mod": "module bits\ngo 1.18\n",
        },
        ("bits/b.go", "package bits\nfunc Widen(x uint16) uint32 { return uint32(x) << SHIFT }"),
    ),
    "node": (
        "node",
        "app/own.mjs",
        {"app/own.mjs": 'export { widen } from "../bits/inner.mjs";'},
        ("bits/inner.mjs", f"export const widen = {javascript('SHIFT')};"),
    ),
    "java": (
        "javac",
        "App.java",
        {"App.java": "class App { static int widen(short x) { return Bits.widen(x); } }"},
        ("Bits.java", "class Bits { static int widen(int x) { return (x & 0xffff) << SHIFT; } }"),
    ),
    "verilog": (
        "iverilog",
        "widen.v",
        {"widen.v": "module widen(input [15:0] x, output [31:0] y); inner i(x, y); endmodule"},
        (
            "inner.v",
            "module inner(input [15:0] x, output [31:0] y); assign y = x << SHIFT; endmodule",
        ),
    ),
}


@pytest.mark.parametrize("language", DEPENDENCIES)
def test_the_cache_and_merge_go_by_the_content_of_a_dependency(tmp_path, language):
    tool, target, files, (name, text) = DEPENDENCIES[language]
    need(tool)
    words = ["audit", target, "--bind=bf16_to_f32=widen", "--jobs=1"]
    words += ["--cxx=iverilog"] if language == "verilog" else []

    def shard(folder, index, shift):
        write(tmp_path / folder, files | {name: text.replace("SHIFT", shift)})
        out = tmp_path / f"{folder}-{index}"
        done = command(*words, f"--shard={index}/2", "--out", out, cwd=tmp_path / folder)
        return out, done.returncode

    first, moved = shard("here", 1, "16")[0], shard("there", 2, "16")[0]
    assert command("merge", first, moved).returncode == 0
    # This gives the same results, so only the files can show that it is another build.
    refused = command("merge", first, shard("here", 2, "(8 + 8)")[0])
    assert refused.returncode == 2 and "the code of" in refused.stderr
    assert shard("here", 2, "15")[1] == 1


MODULES = """
module right (input [15:0] x, output [31:0] y); assign y = {x, 16'b0}; endmodule
module undriven (input [15:0] x, output [31:0] y); assign y[31:1] = {x, 15'b0}; endmodule
module unknown (input [15:0] x, output [31:0] y);
  assign y = x == 5 ? {x, 16'bx} : x << 16;
endmodule
module floating (input [15:0] x, output [31:0] y);
  assign y = x == 5 ? {x, 16'bz} : x << 16;
endmodule
module unreset (input clk, input [15:0] x, output reg [31:0] y);
  always @(posedge clk) y[31:1] <= {x, 15'b0};
endmodule
module deep #(parameter N = 70, SHIFT = 16) (input clk, input [15:0] x, output [31:0] y);
  reg [16 * N - 1:0] stages;
  always @(posedge clk) stages <= {stages, x};
  assign y = {16'b0, stages[16 * N - 1 -: 16]} << SHIFT;
endmodule
module shipped (input [15:0] x, output [31:0] y);
`ifdef SYNTHESIS
  assign y = x << 15;
`else
  assign y = x << 16;
`endif
endmodule
"""


@pytest.fixture
def modules(tmp_path):
    write(tmp_path, {"modules.v": MODULES})
    return tmp_path / "modules.v"


@pytest.mark.parametrize("simulator", ["verilator", "iverilog"])
@pytest.mark.parametrize("module", ["undriven", "unknown", "floating", "unreset"])
def test_an_undefined_bit_is_a_wrong_result(modules, simulator, module):
    need(simulator)
    (found,) = audit(modules, module, cxx=simulator, x_range=(0, 1e-39)).results
    assert causes(found) == {"not-a-value"}
    if module in ("unknown", "floating"):
        assert finding(found, "not-a-value").witness.inputs == ["0x0005"] and found.wrong == 1


def test_a_latency_is_measured_even_of_a_module_that_is_wrong(modules):
    need("iverilog")
    options = {"cxx": "iverilog", "x_range": (1, 2)}
    right = audit(modules, "deep", **options)
    assert right.passed and "--latency 70" in " ".join(right.backends[0].notes)
    wrong = "deep #(.SHIFT(15)) (.clk(clk), .x(x), .y(result))"
    assert status(modules, wrong, **options) == 1
    for text in ("deep", wrong):
        report = audit(modules, text, latency=6, **options)
        assert report.exit_code == 2 and "--latency 70" in report.verdict


def test_verilog_is_simulated_as_it_is_synthesized(modules):
    need("iverilog")
    assert status(modules, "shipped", cxx="iverilog") == 1


def test_a_table_is_read_from_beside_its_module(tmp_path):
    need("iverilog")
    text = """module widen (input [15:0] x, output [31:0] y);
      reg [4:0] shifts [0:0]; initial $readmemh("shifts.mem", shifts);
      wire [4:0] shift = shifts[0];
      assign y = x << shift;
    endmodule"""
    write(tmp_path, {"widen.v": text})
    assert "shifts.mem" in audit(tmp_path / "widen.v", "widen", cxx="iverilog").verdict
    write(tmp_path, {"shifts.mem": "10\n"})
    assert status(tmp_path / "widen.v", "widen", cxx="iverilog") == 0


def test_a_jar_is_known_by_its_content_and_not_its_dates(tmp_path):
    need("javac", "jar")
    write(tmp_path, {"B.java": "class B { static int widen(short x) { return x << 16; } }"})
    subprocess.run(["javac", "B.java"], cwd=tmp_path, check=True)
    for index in (1, 2):
        os.utime(tmp_path / "B.class", (1e9 + 1000 * index,) * 2)
        subprocess.run(["jar", "cf", "b.jar", "B.class"], cwd=tmp_path, check=True)
        words = "--bind=bf16_to_f32=B.widen", f"--shard={index}/2", f"--out={index}"
        command("audit", "b.jar", *words, cwd=tmp_path)
    assert command("merge", "1", "2", cwd=tmp_path).returncode == 0
