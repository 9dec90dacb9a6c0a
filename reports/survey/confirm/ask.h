// What one float type gives for one case. Each program is called as: BACKEND OPERATION INPUT...
#pragma once

#include <cstdint>
#include <cstdio>
#include <cstring>
#include <limits>
#include <string>

constexpr int UNKNOWN_CASE = 2;

template <class T> T from_bits(const std::string &hex) {
    uint64_t bits = std::stoull(hex, nullptr, 16);
    T value;
    std::memcpy(static_cast<void *>(&value), &bits, sizeof value);
    return value;
}

template <class T> uint64_t to_bits(T value) {
    uint64_t bits = 0;
    std::memcpy(&bits, &value, sizeof value);
    return bits;
}

template <class T> int show(T value) {
    std::printf("0x%llx\n", static_cast<unsigned long long>(to_bits(value)));
    return 0;
}

inline bool has(const std::string &op, const char *part) { return op.find(part) != op.npos; }

template <class T> int ask_limits(const std::string &member) {
    using Limits = std::numeric_limits<T>;
    if (member == "min") return show(Limits::min());
    if (member == "epsilon") return show(Limits::epsilon());
    if (member == "digits") return show(int(Limits::digits));
    if (member == "is_bounded") return show(int(Limits::is_bounded));
    // To deny subnormals is wrong only for a type that keeps them.
    bool keeps_subnormals = to_bits(T(float(from_bits<T>("1")))) == 1;
    if (member == "has_denorm" && keeps_subnormals) return show(int(Limits::has_denorm));
    return UNKNOWN_CASE;
}

template <class T> int ask(const std::string &op, const std::string &input) {
    if (has(op, "_limits")) return ask_limits<T>(input);
    if (has(op, "f64_to_")) return show(T(from_bits<double>(input)));
    if (has(op, "i32_to_")) return show(T(from_bits<int32_t>(input)));
    return UNKNOWN_CASE;
}
