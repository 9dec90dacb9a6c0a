"""What this processor can do, under any of the usual names."""

import re
from functools import cache

from halfcheck._build.compilers import Compiler, find_compiler
from halfcheck._build.platforms import native_flag

_X86 = """x86_64 mmx sse sse2 sse3 ssse3 sse4_1 sse4_2 sse4a popcnt lzcnt bmi bmi2 adx aes sha
pclmul gfni vaes vpclmulqdq movbe f16c fma fma4 xop avx avx2 avxvnni avxvnniint8 avxvnniint16
avxifma avxneconvert avx512f avx512bw avx512cd avx512dq avx512vl avx512er avx512pf avx512ifma
avx512vbmi avx512vbmi2 avx512vnni avx512bitalg avx512vpopcntdq avx512vp2intersect avx512bf16
avx512fp16 avx10_1 avx10_2 amx_tile amx_int8 amx_bf16 amx_fp16 amx_fp8 amx_complex"""
_OTHERS = """aarch64 arm_neon arm_feature_fp16_scalar_arithmetic arm_feature_fp16_vector_arithmetic
arm_feature_fp16_fml arm_feature_bf16_vector_arithmetic arm_feature_dotprod arm_feature_matmul_int8
arm_feature_sve arm_feature_sve2 arm_feature_sme arm_feature_sme2 arm_feature_fp8
riscv riscv_vector riscv_zfh riscv_zfhmin riscv_zvfh riscv_zfbfmin altivec vsx"""
# These are the spellings of /proc/cpuinfo and of the makers' manuals.
_OTHER_NAMES = {
    "x86_64": "amd64 x64",
    "sse3": "pni",
    "bmi": "bmi1",
    "fma": "fma3",
    "lzcnt": "abm",
    "sha": "sha_ni",
    "pclmul": "pclmulqdq",
    "avx512f": "avx512",
    "aarch64": "arm64",
    "arm_neon": "neon asimd advsimd",
    "arm_feature_fp16_scalar_arithmetic": "fphp",
    "arm_feature_fp16_vector_arithmetic": "asimdhp fp16 fullfp16",
    "arm_feature_fp16_fml": "asimdfhm fhm fp16fml",
    "arm_feature_bf16_vector_arithmetic": "bf16 arm_feature_bf16",
    "arm_feature_dotprod": "asimddp",
    "arm_feature_matmul_int8": "i8mm",
    "riscv_vector": "rvv",
}


def _plain(name: str) -> str:
    return re.sub(r"^-m|[-+._ ]", "", name.lower())


@cache
def _known() -> dict[str, str]:
    macros = f"{_X86} {_OTHERS}".split()
    short = {re.sub("^(arm_feature|riscv)_", "", macro): macro for macro in macros}
    others = {name: macro for macro, names in _OTHER_NAMES.items() for name in names.split()}
    names = {macro: macro for macro in macros} | short | others
    return {_plain(name): _plain(macro) for name, macro in names.items()}


@cache
def host_features(compiler: Compiler) -> frozenset[str]:
    """Return the compiler's macros for this processor, such as f16c and avx512bf16."""
    macros = compiler.run([native_flag(), "-dM", "-E", "-x", "c", "-"]).stdout
    return frozenset(_plain(line.split()[1]) for line in macros.splitlines())


def has_feature(name: str) -> bool:
    """Return whether this processor has a feature.

    Raise ValueError for an unknown name, since a typo would otherwise skip on every machine.
    """
    plain, here = _plain(name), host_features(find_compiler("c"))
    if plain not in _known() and plain not in here:
        raise ValueError(f"no processor has {name!r}; name one feature, such as f16c, avx2 or neon")
    return _known().get(plain, plain) in here
