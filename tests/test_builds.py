"""One header in many builds, other machines, and kernels compiled without a GPU."""

import shutil
import subprocess
from importlib.util import find_spec

import pytest
from helpers import DATA, causes, finding, result, rules_of

import halfcheck
from halfcheck._build.platforms import is_arm
from halfcheck._build.processor import has_feature
from halfcheck._operations.catalog import find
from halfcheck._oracle.job import Job, oracle_of
from halfcheck._targets import loading, prepare, sources
from halfcheck._targets.cuda.device import Gpu

pytestmark = pytest.mark.long

needs_arm = pytest.mark.skipif(
    is_arm() or not all(map(shutil.which, ["aarch64-linux-gnu-g++", "qemu-aarch64"])),
    reason="needs g++-aarch64-linux-gnu and qemu-user, on another kind of machine",
)
needs_cupy = pytest.mark.skipif(
    not find_spec("cupy"), reason="CuPy, and with it NVRTC, is not installed"
)


@pytest.fixture(scope="module")
def matrix():
    header = DATA / "by_build.h"
    bind = {
        "f32_to_f16": "to_half_by_scaling",
        "i8_to_f16": "from_byte",
        "f16_neg": "negate",
        "u16_to_f16": "from_word",
    }
    return halfcheck.audit(header, bind=bind, matrix=True, depth="quick")


def test_a_fault_under_flush_to_zero_is_put_down_to_that_build(matrix):
    assert result(matrix, "f32_to_f16", "by_build.h").status == "pass"
    flushing = result(matrix, "f32_to_f16", "by_build.h@flush-to-zero")
    assert causes(flushing) == {"flushes-subnormal-results"}
    (group,) = (g for g in matrix.build_groups if "by_build.h@flush-to-zero" in g.builds)
    assert "flushes-subnormal-results" in group.differs[0]
    assert {"by_build.h", "by_build.h@O0", "by_build.h@O2"} <= set(matrix.build_groups[0].builds)


def test_following_the_threads_rounding_and_ignoring_it_both_pass(matrix):
    assert "rounds up" in result(matrix, "u16_to_f16", "by_build.h@round-up").summary
    assert result(matrix, "u16_to_f16", "by_build.h@round-up").status == "pass"
    assert result(matrix, "f16_neg", "by_build.h@round-up").status == "pass"


def test_undefined_behaviour_is_a_finding_where_the_result_is_right(matrix):
    assert result(matrix, "f16_neg", "by_build.h@O0").status == "pass"
    found = finding(result(matrix, "f16_neg", "by_build.h@ubsan"), "undefined-behaviour")
    assert (found.witness.location, found.witness.inputs) == ("by_build.h:8", ["0x4000"])


@needs_arm
def test_a_fault_on_arm_alone_is_put_down_to_that_build(matrix):
    failing = [found.backend for found in matrix.results if found.op == "i8_to_f16" and found.wrong]
    assert failing == ["by_build.h@aarch64"]


@pytest.mark.skipif(not shutil.which("clang++"), reason="clang is not installed")
def test_clang_tells_missing_from_broken_too():
    ops = ["f16_add", "f16_mul", "f16_div"]
    report = halfcheck.audit(
        DATA / "half_type.h", type="toy::half", cxx="clang++", op=ops, depth="quick"
    )
    assert [found.status for found in report.results] == ["pass", "skipped", "error"]


def test_fastdeploys_paths_disagree(shared):
    if not has_feature("f16c"):
        pytest.skip("this processor has no F16C")
    header = shared / "upstream" / "fastdeploy_float16.h"
    report = halfcheck.audit(
        header, type="fastdeploy::float16", op="f32_to_f16", matrix=True, depth="quick"
    )
    (group,) = (g for g in report.build_groups if f"{header.name}@f16c" in g.builds)
    assert "lacks early-overflow, rounds-toward-zero" in group.differs[0]


@needs_arm
def test_fastdeploys_arm_path_does_not_compile(shared):
    report = halfcheck.audit(
        shared / "upstream" / "fastdeploy_float16.h",
        type="fastdeploy::float16",
        op="f32_to_f16",
        define=["FD_WITH_NATIVE_FP16"],
        cxx="aarch64-linux-gnu-g++",
        runner="qemu-aarch64",
    )
    assert report.exit_code == 2 and "fastdeploy_float16.h:" in report.verdict


@needs_arm
@pytest.mark.parametrize("name", ["fastdeploy", "cutlass-2017", "tensorrt-sample"])
def test_a_bundled_backend_gives_the_same_bits_on_arm(name):
    halfcheck.assert_conforms(
        sources.BUNDLED / sources.bundled()[name].impl.target,
        bind={"f32_to_f16": "narrow", "f16_to_f32": "widen"},
        cxx="aarch64-linux-gnu-g++",
        runner="qemu-aarch64",
        against=name,
        depth="quick",
    )


@needs_arm
@pytest.mark.parametrize(
    ("names", "fault"),
    [
        (
            "f32_to_f16 f64_to_bf16 f32_to_e4m3fn f16_add f16_mul bf16_div f16_mulAdd",
            {"rounding": "toward-zero"},
        ),
        ("f16_lt f16_min", {"comparing": "sign-magnitude"}),
        ("u32_div i64_rem", {"sum_overflows": "needed"}),
    ],
    ids=["rounding", "ordering", "division"],
)
def test_the_oracle_gives_the_same_counts_on_arm(tmp_path, names, fault):
    ops = list(map(find, names.split()))
    oracle, rules, jobs = oracle_of(ops[0]), rules_of(ops[0]), b""
    for op in ops:
        for faults in ([], [rules(**fault)]):
            job = Job(op, (rules(), *faults))
            table = oracle.row_table(job)
            jobs += bytes(oracle.ffi.buffer(oracle.c_job(job)))
            jobs += bytes(4 << 16) if table is None else table.tobytes()
    units = {path.name: path for path in oracle.files()}
    first = [units[name] for name in ("host.c", "entries.c", "runs.c") if name in units]
    (tmp_path / "rows.c").write_text(oracle.host_source(units["rows.c"]))
    (tmp_path / "main.c").write_text(oracle.host_source(*first, DATA / "oracle_checksum.c"))

    def output(compiler, *runner):
        flags = [
            "-O2",
            "-ftree-vectorize",
            "-ffp-contract=off",
            "-static",
            f"-D{oracle.name.upper()}",
        ]
        subprocess.run([compiler, *flags, "main.c", "rows.c", "-lm"], cwd=tmp_path, check=True)
        program = [*runner, tmp_path / "a.out"]
        return subprocess.run(program, input=jobs, capture_output=True, check=True).stdout

    here = output("cc")
    assert len(set(here.split())) > len(ops)
    assert output("aarch64-linux-gnu-gcc", "qemu-aarch64") == here


@pytest.fixture
def imagined_gpu(monkeypatch):
    gpu = Gpu("none", "sm_90", "none")
    monkeypatch.setattr("halfcheck._targets.target.first_gpu", lambda: gpu)


@needs_cupy
@pytest.mark.parametrize(
    "name", [n for n, s in sources.bundled().items() if s.impl.device == ["cuda"]]
)
def test_every_bundled_kernel_compiles(imagined_gpu, name):
    backend = prepare.prepare(sources.bundled()[name], prepare.Request())
    if backend.skipped:
        pytest.skip(backend.skipped)
    assert not backend.errors and not backend.missing
    assert {op.name for op in backend.ops if op.inputs} <= backend.bindings.keys()


@needs_cupy
@pytest.mark.parametrize(
    ("target", "given"),
    [
        (DATA / "half_type.h", {"type": "toy::half", "ops": ["f32_to_f16", "f16_add"]}),
        (DATA / "arrays.h", {"bind": {"f32_to_bf16": "row", "bf16_sub": "subtract"}}),
        (DATA / "faults.h", {"bind": {"i64_rem": "n % d", "i16_div": "n / d"}}),
        (
            sources.BUNDLED / "arrays.py",
            {"factory": "implement", "ops": ["f32_to_f16", "f16_add", "u32_div"]},
        ),
        pytest.param(
            DATA / "blocks.h",
            {
                "bind": {
                    "f32_to_mxfp4": "kernel<<<count / 128 + 1, 128>>>(x, scales, y, count)",
                    "bf16_to_mxfp4": "from_bf16(x, scales, y, count, 0)",
                    "mxfp4_to_f32": "decode",
                    "f32_to_e5m2_scaled": "(uint8_t)(x / s)",
                }
            },
            marks=pytest.mark.long,
        ),
        pytest.param(
            DATA / "faults.h",
            {
                "bind": {
                    "f32_to_bf16": "(x_bits + r) >> 16",
                    "f16_ldexp": "x + n",
                    "f16_fmod": "a",
                },
                "claim": {"random_bits": 16},
            },
            marks=pytest.mark.long,
        ),
        (
            DATA / "dot.cu",
            {
                "bind": {
                    "bf16_dot_f32": "warp_dot<<<count, 32>>>(a, b, c, y, length)",
                    "f16_dot_f32": "dot",
                }
            },
        ),
        (
            DATA / "kernels.cu",
            {"bind": {"f16_*softmax": "warp_softmax<<<m, 32>>>(x, y, n, 0)"}, "type": "__half"},
        ),
    ],
    ids=[
        "host includes",
        "rows",
        "other widths",
        "array functions",
        "blocks",
        "mixed",
        "dot",
        "kernel",
    ],
)
def test_users_kernels_compile(imagined_gpu, target, given):
    (source,) = loading.load_target(str(target), {**given, "device": "cuda"}).sources
    backend = prepare.prepare(source, prepare.Request())
    if backend.skipped:
        pytest.skip(backend.skipped)
    assert not backend.errors and len(backend.bindings) == len(backend.ops) >= 2
