"""A converter, a quantizer and a dot product. Each has the fault that its last argument names."""

import cffi
import numpy as np

ffi = cffi.FFI()
ffi.cdef("int fesetround(int); int fegetround(void);")
libm = ffi.dlopen("m")
called, buffers, rng = set(), {}, np.random.default_rng()


def widen(codes):
    return (codes.astype("u4") << 16).view("f4")


def read(x, fault):
    if fault == "strides":
        return np.ndarray(x.shape, x.dtype, ffi.buffer(address(x), x.nbytes))
    return x


def address(x):
    return ffi.cast("char *", x.__array_interface__["data"][0])


def planted(x, y, name, fault):
    if x.size and fault == "overread" and x.flags.c_contiguous:
        address(x)[x.nbytes]
    if x.size and fault == "clobber":
        x.flat[0] = 5
    if fault == "mode":
        libm.fesetround(0)
    if fault == "first" and name not in called:
        y[:1] = 7
    if fault == "long" and x.size > 150_000:
        y[len(y) // 64 * 64 :] = 0
    called.add(name)
    if fault == "shared":
        buffers.setdefault((name, y.shape), y)[...] = y
        return buffers[name, y.shape]
    if fault == "refuses" and not x.flags.c_contiguous:
        raise ValueError("not contiguous")
    return y


def convert(x, fault):
    bits = read(x, fault).view("u4")
    is_nan = bits & 0x7FFFFFFF > 0x7F800000
    y = np.where(is_nan, 0x7FC0, (bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype("u2")
    return planted(x, y, "convert", fault)


def quantize(x, fault):
    values = read(x, fault).astype("f8")
    power = np.clip(np.frexp(np.maximum(abs(values).max(1), 1e-60))[1] - 1, -127, 127)
    codes = np.clip(np.rint(np.ldexp(values, 6 - power[:, None])), -127, 127).astype("i1")
    return (power + 127).astype("u1"), planted(x, codes, "quantize", fault)


def dot(a, b, fault):
    length = a.shape[1] // 8 * 8 if fault == "tail" else a.shape[1]
    products = widen(read(a, fault)).astype("f8") * widen(b)
    return planted(a, products[:, :length].sum(1).astype("f4"), "dot", fault)


def needs_multiples_of_16(a, b):
    if a.shape[1] % 16:
        raise ValueError("K must be a multiple of 16")
    return dot(a, b, "")


def rounds_up_from_now_on(x):
    for mode in (0x800, 0x400000):  # These are FE_UPWARD on x86 and on Arm.
        libm.fesetround(mode)
    return convert(x, "")


def exp_with_another_tail(x):
    exact = np.exp(x.view("f2").astype("f8"))
    y, tail = exact.astype("f2"), slice(len(x) // 8 * 8, None)
    is_above = (y[tail] > exact[tail]) & np.isfinite(y[tail])
    y[tail] = np.where(is_above, np.nextafter(y[tail], np.float16(0)), y[tail])
    return y


def with_noise(x, noise):
    return np.where(np.isnan(x), 0x7FC0, (x.view("u4") + noise.astype("u4")) >> 16).astype("u2")


def stochastic(x, fault):
    source = np.random.default_rng(1) if fault == "reseeded" else rng
    noise = source.integers(1 << 16, size=x.size)
    if fault.startswith("groups"):
        noise = noise[np.arange(x.size) // 16] >> fault.endswith("biased")
    if fault == "period":
        noise = noise[np.arange(x.size) % 1024]
    if fault == "tail":
        noise[x.size // 8 * 8 :] &= 0x8000
    return with_noise(x, noise.reshape(x.shape))
