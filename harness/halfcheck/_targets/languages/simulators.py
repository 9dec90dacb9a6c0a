"""Verilator and Icarus: a module's ports, and a program that runs a top of ours."""

import os
import re
import shutil
import subprocess
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path

from halfcheck._build.cache import cached, fingerprint
from halfcheck._build.inputs import digests, included_by
from halfcheck._errors import UnavailableError
from halfcheck._targets.backend import Backend
from halfcheck._targets.config import Implementation
from halfcheck._targets.languages import language
from halfcheck._targets.languages.instances import Pin
from halfcheck._targets.languages.language import Entry

_OWN_FILES = "verilator_bin", "verilated_std"
_Z = re.compile(r"'s?[bodh]?\s*[\w?]*z|\b(?:buf|not)if[01]\b", re.IGNORECASE)


@dataclass(frozen=True)
class Bench:
    """What the program around the module must know."""

    entry: Entry
    instance: str
    is_clocked: bool
    with_flags: bool

    def render(self, template: str, **values: object) -> str:
        return language.render(template, [self.entry], bench=self, **values)


@dataclass(frozen=True)
class Program:
    command: tuple[str, ...]  # The latency, the interval and the rounding are appended to it.
    files: set[Path]


class Simulator(ABC):
    def __init__(self, impl: Implementation, program: str, version: str) -> None:
        path = Path(impl.target)
        self.folders = [path.parent, *map(Path, impl.include)]
        self.version, self.command = version, [program, *(f"-D{macro}" for macro in impl.define)]
        self.command += [word for each in self.folders for word in (f"-I{each}", "-y", str(each))]
        self.command += [*impl.cflags, str(path)]  # A package must come before its users.

    @abstractmethod
    def pins(self, module: str, scratch: Path) -> list[Pin]: ...

    @abstractmethod
    def program(self, bench: Bench, scratch: Path) -> Program: ...


class _Verilator(Simulator):
    """Verilator. It has no x or z, so the bench compares copies with 0, 1 and random bits."""

    def _run(self, *more: str | Path) -> subprocess.CompletedProcess[str]:
        flags = ["-Wno-fatal", "-Wno-lint", "-Wno-style", "+libext+.v+.sv"]
        if not self.version.startswith("Verilator 4"):
            flags.append("--no-timing")
        return language.run([*self.command, *flags, *more], r"^%Error.*|^.*\berror\b.*")

    def pins(self, module: str, scratch: Path) -> list[Pin]:
        self._run("--cc", "--top-module", module, "--prefix", "Pins", "-Mdir", scratch)
        found = re.findall(r"VL_(IN|OUT)\w*\(&?(\w+),(\d+),(\d+)", (scratch / "Pins.h").read_text())
        return [
            Pin(name.removeprefix("__SYM__"), way == "IN", abs(int(high) - int(low)) + 1)
            for way, name, high, low in found
        ]

    def program(self, bench: Bench, scratch: Path) -> Program:
        top, model = scratch / "hc_top.sv", scratch / "model"
        flags = ["--cc", "--top-module", "hc_top", "--prefix", "Top", "-O3", str(top)]
        flags += ["--x-assign", "unique", "--x-initial", "unique", "-Mdir", str(model)]
        top.write_text(bench.render("top.v.j2", looks_for_z=False))
        said = self._run(*flags, "-Wwarn-UNDRIVEN", "-Wwarn-LATCH", "-Wwarn-PINMISSING").stderr
        files = self._files_read(model, scratch)
        has_z = any(_Z.search(file.read_text(errors="replace")) for file in files)
        if has_z:
            top.write_text(bench.render("top.v.j2", looks_for_z=True))
            self._run(*flags)
        code = "".join(path.read_text(errors="replace") for path in sorted(model.glob("*.[ch]*")))
        has_gaps = re.search(r"-(UNDRIVEN|LATCH|PINMISSING): (?!.*hc_top)", said)
        has_unknowns = bench.is_clocked or has_z or has_gaps or "__Vxrand" in code
        driver = bench.render("verilator.cpp.j2", has_unknowns=has_unknowns)
        (scratch / "bench.cpp").write_text(driver)

        def build(folder: Path) -> None:
            more = ["--exe", f"{scratch}/bench.cpp", "--build", "-j", "2"]
            self._run(*flags, *more, "-MAKEFLAGS", "OPT_FAST=-O2")
            shutil.copy(model / "Top", folder)

        key = fingerprint(self.version, self.command, digests(files), code, driver)
        return Program((str(cached(key, build) / "Top"),), files)

    def _files_read(self, model: Path, scratch: Path) -> set[Path]:
        read = language.prerequisites(model / "Top__ver.d", Path.cwd())
        read += [Path(word) for word in self.command[1:] if os.access(word, os.R_OK)]
        read = list(filter(Path.is_file, read))
        files = {
            path
            for path in read
            if not (path.is_relative_to(scratch) or path.name.startswith(_OWN_FILES))
        }
        return files | included_by(files, self.folders)  # Verilator's list lacks C++ headers.


class _Icarus(Simulator):
    def _compile(self, module: str, product: Path, *more: str | Path) -> Path:
        command = [self.command[0], "-g2012", "-Y.sv", "-s", module, "-o", str(product)]
        language.run([*command, *self.command[1:], *more], r"^.*error.*")
        return product

    def pins(self, module: str, scratch: Path) -> list[Pin]:
        text = self._compile(module, scratch / "pins").read_text(errors="replace")
        own = re.search(rf'\.scope module, "{re.escape(module)}" [^,\n]*;\n((?: .*\n)*)', text)
        found = re.findall(r'\.port_info \d+ /(\w+) (\d+) "(.*)"', own[1] if own else "")
        return [Pin(name, way == "INPUT", int(bits)) for way, bits, name in found]

    def program(self, bench: Bench, scratch: Path) -> Program:
        top, listing = scratch / "hc_top.sv", scratch / "files"
        top.write_text(bench.render("top.v.j2", looks_for_z=False) + bench.render("icarus.v.j2"))
        product = language.kept(
            lambda into: self._compile("hc_bench", into / "bench", f"-M{listing}", top)
        )
        files = {Path(line).absolute() for line in listing.read_text().splitlines()} - {top}
        # vvp takes settings as +NAME=VALUE.
        words = '+latency="$2" +interval="$3" +rounding="$4" +in="$5" +out="$6" +file="$7"'
        script = f'exec "$0" -N "$1" {words}'
        return Program(("sh", "-c", script, language.tool("vvp", "iverilog"), str(product)), files)


def find_simulator(impl: Implementation, backend: Backend) -> Simulator:
    if not (name := impl.cxx or next(filter(shutil.which, ("verilator", "iverilog")), None)):
        raise UnavailableError(
            "neither verilator nor iverilog is installed (apt install verilator)"
        )
    program = language.tool(name, "verilator iverilog")
    version = language.note_version(backend, "Simulated by", [program, "-V"])
    if "Verilator" in version:
        return _Verilator(impl, program, version.removeprefix("Summary of "))
    backend.slow = True
    return _Icarus(impl, program, version)
