"""Where CUDA's headers are, if they are anywhere."""

import os
import shutil
from importlib.util import find_spec
from pathlib import Path

# The folders of NVIDIA's wheels, below the package `nvidia`: for CUDA 13, then for CUDA 12.
_WHEEL_LAYOUTS = (
    ("cu13/include", "cu13/include/cccl"),
    ("cuda_runtime/include", "cuda_nvcc/include", "cuda_cccl/include"),
)
# One header of each wheel. The first includes the others.
_NEEDED_HEADERS = ("cuda_fp16.h", "crt/host_defines.h", "nv/target")


def cuda_headers() -> list[Path]:
    """Of $CUDA_HOME or $CUDA_PATH if one is set; else of an installed toolkit, or of the wheels."""
    if named := os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH"):
        return _of_toolkit([Path(named)])
    nvcc = shutil.which("nvcc")
    beside_nvcc = [Path(nvcc).resolve().parent.parent] if nvcc else []
    return _of_toolkit([*beside_nvcc, Path("/usr/local/cuda")]) or wheel_headers()


def _of_toolkit(homes: list[Path]) -> list[Path]:
    for home in homes:
        if (home / "include" / "cuda_fp16.h").is_file():
            return [home / "include"]
    return []


def wheel_headers() -> list[Path]:
    """Only a whole set. PyTorch brings a part, which would hide our stand-ins and not compile."""
    package = find_spec("nvidia")
    if not package:
        return []
    for root in package.submodule_search_locations or []:
        for layout in _WHEEL_LAYOUTS:
            folders = [Path(root, name) for name in layout]
            if all(any((each / name).is_file() for each in folders) for name in _NEEDED_HEADERS):
                return folders
    return []
