/* A half type with some operations missing, one that does not compile, and wrong constants. */
#include <limits>

#include "faults.h"

namespace toy {
template <class Storage> struct basic_half {
    Storage bits;
    basic_half() = default;
    explicit basic_half(float x) : bits(to_half(x, RIGHT)) {}
    operator float() const { return to_float(bits, RIGHT); }
    basic_half operator+(basic_half other) const { return basic_half(float(*this) + float(other)); }
    basic_half &operator+=(basic_half other) { return bits = to_half(float(*this) + float(other), TRUNCATES), *this; }
    basic_half operator/(basic_half other) const { return bits.broken(other); }
    bool operator<(basic_half other) const { return float(*this) < float(other); }
};
using half = basic_half<uint16_t>;
inline half raw(uint16_t bits) { half h; return h.bits = bits, h; }
inline half max(half a, half b) { return b < a ? a : b; }
} // namespace toy

template <> struct std::numeric_limits<toy::half> {
    static constexpr bool is_specialized = true;
    static constexpr int digits = 10, radix = 2;
    static constexpr std::float_round_style round_style = std::round_toward_zero;
    static toy::half epsilon() { return toy::raw(0x1800); }
    static toy::half min() { return toy::raw(0x0001); }
    static toy::half max() { return toy::raw(0x7bff); }
    static toy::half signaling_NaN() { return toy::raw(0x7c01); }
};

namespace mini {
using uint8_t = unsigned char;
using uint32_t = unsigned short;
template <class A, class B> struct is_same { static constexpr bool value = sizeof(A) == sizeof(B); };
template <class T> const T &max(const T &a, const T &b) { return a > b ? a : b; }
template <class T> const T &min(const T &a, const T &b) { return b < a ? b : a; }
} // namespace mini
