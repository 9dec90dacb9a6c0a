/* A half type whose operations all go through two conversions, and one that has its own fault. */
#include <limits>

#include "faults.h"

template <int NARROWING, int WIDENING> struct layered {
    uint16_t bits;
    layered() = default;
    explicit layered(float x) : bits(to_half(x, NARROWING)) {}
    operator float() const { return to_float(bits, WIDENING); }
    layered operator+(layered other) const { return layered(float(*this) + float(other)); }
    layered operator*(layered other) const { return layered(float(*this) * float(other)); }
    bool operator<(layered other) const { return float(*this) < float(other); }
    bool operator==(layered other) const { return bits == other.bits; }
};

using truncating = layered<TRUNCATES, RIGHT>;
using flushing = layered<RIGHT, FLUSHES>;

template <> struct std::numeric_limits<truncating> {
    static constexpr bool is_specialized = true;
    static constexpr std::float_round_style round_style = std::round_to_nearest;
};
