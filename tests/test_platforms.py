"""macOS and Arm, as far as they can be tried on any machine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import _cffi_backend
import numpy as np
import pytest
from cffi import FFI

from halfcheck._build import linked, platforms
from halfcheck._build.compilers import Compiler, find_compiler
from halfcheck._build.processor import has_feature
from halfcheck._core.units import Unit
from halfcheck._operations.arithmetic import tags
from halfcheck._operations.catalog import find
from halfcheck._runner import fork_server
from halfcheck._targets import loading, matrix, prepare
from halfcheck._targets.executable import run_program
from halfcheck._targets.units import compile_units, first_error

FOR_MACOS = ["--target=arm64-apple-macos11", "-ffreestanding", "-fno-stack-protector"]
NEGATE = "unsigned short negate(unsigned short x)"

needs_mach_o = pytest.mark.skipif(
    not all(map(shutil.which, ["clang", "lld", "llvm-ar", "llvm-nm"])),
    reason="clang, lld and llvm are not all installed",
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HALFCHECK_CACHE", str(tmp_path / "cache"))
    return tmp_path


def prepared(code, **keys):
    """Built, and not run."""
    Path("code.c").write_text(code)
    (source,) = loading.load_target("code.c", {"bind": {"f16_neg": "negate(x)"}, **keys}).sources
    return prepare.prepare(source, prepare.Request())


def as_mach_o(code, *flags, **keys):
    """With no SDK, and so with an empty libm."""
    Path("libm.a").write_text("!<arch>\n")
    cflags = [*FOR_MACOS, "-fuse-ld=lld", "-nostdlib", "-L.", *flags]
    backend = prepared(code, cxx="clang", cflags=cflags, **keys)
    assert not backend.errors
    return Path(backend.bindings["f16_neg"].path)


@needs_mach_o
def test_the_sanitizers_handlers_have_mach_o_names(folder):
    code = f"{NEGATE} {{ return (x * 0x10001 ^ 0x8000) & 0xffff; }}"
    product = as_mach_o(code, "-c", sanitize=True)  # an older clang would link Apple's runtime
    symbols = subprocess.check_output(["llvm-nm", product], text=True)
    assert " T ___ubsan_handle_mul_overflow" in symbols and " U ___ubsan" not in symbols


@needs_mach_o
def test_a_rebuilt_mach_o_archive_is_linked_anew(folder):
    products = set()
    for mask in ("0x8000", "0x4000"):
        Path("neg.c").write_text(f"{NEGATE} {{ return x ^ {mask}; }}")
        subprocess.run(["clang", *FOR_MACOS, "-c", "neg.c"], check=True)
        subprocess.run(["llvm-ar", "rcs", "libneg.a", "neg.o"], check=True)
        products |= {as_mach_o(f"{NEGATE};", "-lneg") for _ in range(2)}
    assert len(products) == 2


@needs_mach_o
def test_a_mach_o_librarys_functions_lose_their_underscore(folder, monkeypatch):
    product = as_mach_o(f"{NEGATE} {{ return x ^ 0x8000; }}")
    (folder / "nm").symlink_to(shutil.which("llvm-nm"))
    monkeypatch.setenv("PATH", str(folder))
    assert "hc_list_0" in platforms.exported_functions(product)


@pytest.mark.skipif(not shutil.which("nm"), reason="nm is not installed")
def test_the_functions_of_a_library_for_this_machine(folder):
    arguments = ["-shared", "-fPIC", "-xc", "-", "-o", "a.so"]
    assert not find_compiler("c").complaints(arguments, "void _own(void) {} int data = 1;")
    assert {"_own", "own", "data"} & set(platforms.exported_functions(folder / "a.so")) == {"_own"}


@pytest.mark.parametrize("for_apple", [False, True])
def test_a_runners_program_is_static_unless_it_is_for_macos(folder, monkeypatch, for_apple):
    commands = []
    monkeypatch.setattr(Compiler, "complaints", lambda _, words, text: commands.append(words) or "")
    if for_apple != (sys.platform == "darwin"):
        if not for_apple:
            pytest.skip("this machine's compiler builds for macOS")
        monkeypatch.setenv("CC", "cc -D__APPLE_CC__=6000")
    prepared(f"{NEGATE};", runner=["env"])
    (command,) = commands
    assert ("-static" in command, "-Wl,-dead_strip" in command) == (not for_apple, for_apple)


@pytest.mark.parametrize("member", ["libneg.a(neg.o)", "libneg.a[2](neg.o)"])
def test_apples_trace_names_the_users_archive_among_the_systems_files(folder, member):
    own, system = "libneg.a", ["libSystem.tbd", "libdyld.tbd", "libclang_rt.osx.a"]
    for name in (own, *system):
        Path(name).touch()
    compiler = Compiler(("sh", "-c", f"printf '%s\\n' '{member}' {' '.join(system)}"), "")
    files = linked.linked_files(compiler, platforms.APPLE, "c", ["-lneg"])
    assert (len(files), list(linked.users_own(files))) == (4, [Path(own)])


FAILED = "clang: error: linker command failed with exit code 1 (use -v to see invocation)\n"


@pytest.mark.parametrize(
    ("heading", "symbol", "name"),
    [
        ("Undefined symbols for architecture arm64:", '"_negate"', "negate"),
        ("Undefined symbols for architecture arm64:", '"my::negate(short)"', "my::negate(short)"),
        ("ld: Undefined symbols:", "_negate", "negate"),
    ],
)
def test_apples_linker_names_the_symbol_and_the_operations_that_need_it(heading, symbol, name):
    def attempt(units):
        users = [f"      _hc_list_{u.number} in --1a.o\n" for u in units if u.text == "negate(x)"]
        log = f"{heading}\n  {symbol}, referenced from:\n{''.join(users)}{FAILED}"
        attempts.append(units)
        return platforms.in_gnu_words(log) if users else ""

    attempts, texts = [], {"f16_abs": "x", "f16_neg": "negate(x)", "bf16_neg": "negate(x)"}
    done = compile_units({op: [Unit(find(op), text)] for op, text in texts.items()}, attempt)
    assert done.errors == dict.fromkeys(["f16_neg", "bf16_neg"], f"undefined reference to `{name}'")
    assert (list(done.numbers), len(attempts)) == (["f16_abs"], 3)


@pytest.mark.parametrize("line", ["ld: library not found for -lneg", "ld: library 'neg' not found"])
def test_apples_linker_names_a_missing_library(line):
    assert first_error(platforms.in_gnu_words(f"{line}\n{FAILED}")) == "cannot find -lneg"


@pytest.mark.parametrize(
    ("why", "is_foreign"),
    [
        ("mach-o file, but is an incompatible architecture (have 'x86_64', need 'arm64')", True),
        ("slice is not valid mach-o file", True),
        ("code signature invalid", False),
    ],
)
def test_dyld_tells_of_a_library_for_another_machine(why, is_foreign):
    reason = f"dlopen({__file__}, 0x0002): tried: '{__file__}' ({why})"
    assert platforms.is_for_another_machine(__file__, reason) == is_foreign


@pytest.mark.parametrize("machine", ["arm64", "aarch64"])
def test_the_matrix_on_arm_has_no_x86_flag_and_no_emulator(monkeypatch, machine):
    monkeypatch.setattr("platform.machine", lambda: machine)
    builds = {build.name: build for build in matrix.builds(True, True)}
    assert not builds.keys() & {"f16c", "no-f16c", "aarch64"}
    assert builds["O3-native"].cflags == ["-O3", "-mcpu=native"]


def test_a_program_is_fed_through_pipes_of_the_usual_size(monkeypatch):
    records = np.arange(1 << 20, dtype=np.uint32)
    results = np.empty_like(records)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        run_program(("cat",), records, results)
    assert np.array_equal(records, results)


def test_the_loaded_libraries_are_seen():
    assert os.path.realpath(_cffi_backend.__file__) in platforms.loaded_libraries()


def test_dyld_is_asked_for_the_loaded_libraries(folder, monkeypatch):
    source = """
        unsigned _dyld_image_count(void) { return 2; }
        const char *_dyld_get_image_name(unsigned i) { return i ? 0 : "/lib.dylib"; }
    """
    assert not find_compiler("c").complaints(["-shared", "-fPIC", "-xc", "-", "-o", "a.so"], source)

    def stand_in(declarations):
        ffi = FFI()
        ffi.cdef(declarations)
        return ffi, ffi.dlopen(str(folder / "a.so"))

    with monkeypatch.context() as patch:
        patch.setattr(platforms, "c_library", stand_in)
        patch.setattr(sys, "platform", "darwin")
        assert platforms.loaded_libraries() == {"/lib.dylib"}


def test_a_group_that_has_ended_can_be_killed(monkeypatch):
    def refuse(group, number):
        tried.append(group)
        raise PermissionError

    tried = []

    monkeypatch.setattr(os, "killpg", refuse)
    fork_server.kill_group(12345)
    assert tried == [12345]


def test_a_number_too_large_for_an_integer_is_even():
    sizes = np.array([2.5, 3.5, 2.0**53 - 1, 2.0**64, np.inf])
    _, odd = tags._position(sizes, np.zeros(len(sizes), np.int64))
    assert odd.tolist() == [False, True, True, False, False]


def test_the_usual_spellings_of_a_feature_agree():
    for names in ("avx512bf16 AVX512_BF16 avx512-bf16 -mavx512bf16", "sse4.2 sse4_2", "neon asimd"):
        assert len({has_feature(name) for name in names.split()}) == 1
    assert has_feature("SSE2") or has_feature("NEON")
