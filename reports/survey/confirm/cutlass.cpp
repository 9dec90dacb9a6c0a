#include <cutlass/numeric_types.h>

#include "ask.h"

template <class T> int ask_cutlass(const std::string &op, const std::string &input) {
    return has(op, "_isnan") ? show(isnan(from_bits<T>(input))) : ask<T>(op, input);
}

int main(int argc, char **argv) {
    if (argc != 4) return UNKNOWN_CASE;
    std::string op = argv[2], input = argv[3];
    if (has(op, "e4m3fn")) return ask_cutlass<cutlass::float_e4m3_t>(op, input);
    if (has(op, "e5m2")) return ask_cutlass<cutlass::float_e5m2_t>(op, input);
    if (has(op, "bf16")) return ask_cutlass<cutlass::bfloat16_t>(op, input);
    return ask_cutlass<cutlass::half_t>(op, input);
}
