"""The builds of --matrix. Each differs from the user's own in one thing."""

from halfcheck._build.platforms import is_arm, is_x86, native_flag
from halfcheck._targets.config import Build, State

_STATES: dict[str, State] = {
    "flush-to-zero": "flush-to-zero",
    "denormals-are-zero": "denormals-are-zero",
    "round-up": "up",
    "round-down": "down",
    "round-toward-zero": "toward-zero",
}


def builds(is_source: bool, in_process: bool) -> list[Build]:
    """A state can be set only in code that runs in our process, and flags only on source."""
    found = [Build(name=name, state=state) for name, state in _STATES.items() if in_process]
    if not is_source:
        return found
    with_f16c = ["-mf16c", "-include", "immintrin.h"]
    native = ["-O3", native_flag()]
    if is_x86():
        native += with_f16c[1:]
    compilers = [
        Build(name="gcc", cxx="g++", runner=[]),
        Build(name="clang", cxx="clang++", runner=[]),
        Build(name="O0", cflags=["-O0"], slow=True),
        Build(name="O2", cflags=["-O2"]),
        Build(name="O3-native", cflags=native),
        Build(name="fast-math", cflags=["-ffast-math"]),
    ]
    if is_x86():
        compilers.append(Build(name="f16c", cflags=with_f16c, requires_cpu=["f16c"]))
        compilers.append(Build(name="no-f16c", cflags=["-mno-f16c"]))
    if not is_arm():
        arm = Build(name="aarch64", cxx="aarch64-linux-gnu-g++", runner=["qemu-aarch64"], slow=True)
        compilers.append(arm)
    return [*compilers, *found, Build(name="ubsan", sanitize=True)]
