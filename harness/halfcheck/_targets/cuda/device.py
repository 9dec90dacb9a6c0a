"""Whether there is a GPU, asked of the driver itself, since importing CuPy takes a second."""

import re
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from halfcheck._build.libraries import declared
from halfcheck._errors import UnavailableError

_MAJOR, _MINOR = 75, 76  # CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_*
_DECLARATIONS = """
int cuInit(unsigned flags);
int cuDriverGetVersion(int *version);
int cuDeviceGet(int *device, int ordinal);
int cuDeviceGetName(char *name, int length, int device);
int cuDeviceGetAttribute(int *value, int attribute, int device);
"""


class Gpu(NamedTuple):
    name: str
    architecture: str
    driver: str


def _release() -> str:
    """The driver's own number, where the kernel tells it."""
    with suppress(OSError):
        if found := re.search(r" (\d+\.[\d.]+) ", Path("/proc/driver/nvidia/version").read_text()):
            return f"{found[1]}, "
    return ""


def _check_capability(major: int, minor: int) -> None:
    has = f"the GPU has compute capability {major}.{minor}"
    if major < 7:  # a tally's lock needs the threads of a warp to progress independently
        raise UnavailableError(f"{has}, and halfcheck needs 7.0")
    if (major, minor) < (7, 5):
        # Only a wheel's name tells its CUDA. Any other build may work, so NVRTC gets to answer.
        with suppress(metadata.PackageNotFoundError):
            metadata.version("cupy-cuda13x")
            raise UnavailableError(
                f"{has}, and CUDA 13 needs 7.5 (replace cupy-cuda13x with cupy-cuda12x)"
            )


@cache
def first_gpu() -> Gpu:
    if not find_spec("cupy"):
        raise UnavailableError("CuPy is not installed (it comes with the extras cuda12 and cuda13)")
    ffi = declared(_DECLARATIONS)
    try:
        driver = ffi.dlopen("libcuda.so.1", ffi.RTLD_NOW | ffi.RTLD_NODELETE)
    except OSError:
        raise UnavailableError("no NVIDIA driver is installed") from None
    device, major, minor, version = (ffi.new("int *") for _ in range(4))
    if status := driver.cuInit(0) or driver.cuDeviceGet(device, 0):
        raise UnavailableError(f"the NVIDIA driver finds no GPU (CUDA error {status})")
    name = ffi.new("char[256]")
    driver.cuDeviceGetName(name, len(name), device[0])
    driver.cuDeviceGetAttribute(major, _MAJOR, device[0])
    driver.cuDeviceGetAttribute(minor, _MINOR, device[0])
    driver.cuDriverGetVersion(version)
    _check_capability(major[0], minor[0])
    supported = f"{_release()}for CUDA {version[0] // 1000}.{version[0] % 1000 // 10}"
    return Gpu(ffi.string(name).decode(), f"sm_{major[0]}{minor[0]}", supported)
