"""Where CUDA's headers are, if they are anywhere."""

import os
import shutil
from pathlib import Path


def cuda_headers() -> Path | None:
    """In $CUDA_HOME or $CUDA_PATH if one is set, else beside nvcc, else in the usual place."""
    named = os.environ.get("CUDA_HOME") or os.environ.get("CUDA_PATH")
    nvcc = shutil.which("nvcc")
    beside_nvcc = [Path(nvcc).resolve().parent.parent] if nvcc else []
    homes = [Path(named)] if named else [*beside_nvcc, Path("/usr/local/cuda")]
    return next((h / "include" for h in homes if (h / "include" / "cuda_fp16.h").is_file()), None)
