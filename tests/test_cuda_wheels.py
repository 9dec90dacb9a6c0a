"""CUDA's headers from NVIDIA's wheels, on a machine that has no toolkit."""

import sys
from pathlib import Path

import pytest

import halfcheck
from halfcheck._targets import toolkit

# The folders that hold cuda_fp16.h, crt/host_defines.h and nv/target.
LAYOUTS = {
    "cuda12": ("cuda_runtime/include", "cuda_nvcc/include", "cuda_cccl/include"),
    "cuda13": ("cu13/include", "cu13/include", "cu13/include/cccl"),
}
HEADERS = {
    "cuda_fp16.h": '#include "crt/host_defines.h"\n#include <nv/target>\n',
    "crt/host_defines.h": "#define FROM_CRT 0x8000\n",
    "nv/target": "#define FROM_CCCL 0\n",
}


@pytest.fixture(autouse=True)
def _no_toolkit(monkeypatch, tmp_path):
    monkeypatch.setattr(toolkit, "_of_toolkit", lambda homes: [])
    monkeypatch.delenv("CUDA_HOME", raising=False)
    monkeypatch.delenv("CUDA_PATH", raising=False)
    monkeypatch.delitem(sys.modules, "nvidia", raising=False)
    (tmp_path / "nvidia").mkdir()
    (tmp_path / "nvidia" / "__init__.py").touch()  # which hides any real wheels
    monkeypatch.syspath_prepend(tmp_path)


def install(root, extra, without=""):
    for folder, (name, text) in zip(LAYOUTS[extra], HEADERS.items(), strict=True):
        if name != without:
            path = Path(root, "nvidia", folder, name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)


@pytest.mark.parametrize("extra", LAYOUTS)
def test_a_host_build_finds_the_headers(tmp_path, extra):
    install(tmp_path, extra)
    halfcheck.assert_conforms("<cuda_fp16.h>", bind={"f16_neg": "x ^ FROM_CRT ^ FROM_CCCL"}, jobs=1)


@pytest.mark.parametrize("extra", LAYOUTS)
@pytest.mark.parametrize("without", ["crt/host_defines.h", "nv/target"])
def test_a_part_of_the_wheels_leaves_the_stand_ins_in_use(tmp_path, extra, without):
    install(tmp_path, extra, without)
    report = halfcheck.assert_conforms("<cuda_fp16.h>", bind={"f16_to_f32": "__half2float"}, jobs=1)
    assert "stand-ins" in " ".join(report.backends[0].notes)
