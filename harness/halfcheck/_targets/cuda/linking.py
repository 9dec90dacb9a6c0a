"""Linking a relocatable cubin.

A driver runs the code of any release of its major version, but links only that of its own release
or an earlier one. The code of a later NVRTC is linked by nvJitLink, which the extras bring.
"""

from typing import Any

from halfcheck._build.libraries import declared
from halfcheck._errors import UnavailableError

_DRIVER_CUBIN, _DRIVER_LIBRARY = 0, 4  # Of CUjitInputType.
_JIT_LINK_CUBIN, _JIT_LINK_LIBRARY = 1, 6  # Of nvJitLinkInputType.
_JIT_LINK_FUNCTIONS = {
    "Create": "void **linker, uint32_t count, const char **options",
    "AddData": "void *linker, int type, const void *data, size_t size, const char *name",
    "AddFile": "void *linker, int type, const char *path",
    "Complete": "void *linker",
    "GetLinkedCubinSize": "void *linker, size_t *size",
    "GetLinkedCubin": "void *linker, void *cubin",
    "Destroy": "void **linker",
}


def linked(cuda: Any, cubin: bytes) -> bytes:
    """`cuda` is cupy.cuda, and has a context."""
    from cuda.pathfinder import find_static_lib

    launches_kernels = b"__cudaCDP" in cubin
    libraries = [str(find_static_lib("cudadevrt"))] if launches_kernels else []
    major, minor = cuda.nvrtc.getVersion()
    if 1000 * major + 10 * minor > cuda.runtime.driverGetVersion():
        return by_jit_link(cubin, libraries, major, f"sm_{cuda.Device().compute_capability}")
    linker = cuda.driver.linkCreate()
    try:
        cuda.driver.linkAddData(linker, _DRIVER_CUBIN, cubin, "target.cubin")
        for library in libraries:
            cuda.driver.linkAddFile(linker, _DRIVER_LIBRARY, library)
        return bytes(cuda.driver.linkComplete(linker))
    finally:
        cuda.driver.linkDestroy(linker)


def by_jit_link(cubin: bytes, libraries: list[str], major: int, architecture: str) -> bytes:
    from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib

    try:
        path = load_nvidia_dynamic_lib("nvJitLink").abs_path
    except DynamicLibNotFoundError:
        raise UnavailableError(
            f"NVRTC is newer than the driver, so install nvJitLink, as the extra cuda{major} does"
        ) from None
    # Every release has these names, and only the later ones have names without a version.
    names = {name: f"__nvJitLink{name}_{major}_0" for name in _JIT_LINK_FUNCTIONS}
    ffi = declared("".join(f"int {names[n]}({types});" for n, types in _JIT_LINK_FUNCTIONS.items()))
    library, linker, size = ffi.dlopen(path), ffi.new("void **"), ffi.new("size_t *")

    def call(name: str, *arguments: Any) -> None:
        if status := getattr(library, names[name])(*arguments):
            raise UnavailableError(f"nvJitLink{name} failed with status {status}")

    option = ffi.new("char[]", f"-arch={architecture}".encode())
    call("Create", linker, 1, [option])
    try:
        call("AddData", linker[0], _JIT_LINK_CUBIN, cubin, len(cubin), b"target.cubin")
        for each in libraries:
            call("AddFile", linker[0], _JIT_LINK_LIBRARY, each.encode())
        call("Complete", linker[0])
        call("GetLinkedCubinSize", linker[0], size)
        result = ffi.new("char[]", size[0])
        call("GetLinkedCubin", linker[0], result)
        return bytes(ffi.buffer(result))
    finally:
        call("Destroy", linker)
