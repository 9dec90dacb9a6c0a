#include <eigen3/Eigen/Core>

#include "ask.h"

int main(int argc, char **argv) {
    if (argc != 4) return UNKNOWN_CASE;
    std::string op = argv[2], input = argv[3];
    if (op == "i64_to_bf16") return show(Eigen::bfloat16(from_bits<int64_t>(input)));
    return has(op, "bf16") ? ask<Eigen::bfloat16>(op, input) : ask<Eigen::half>(op, input);
}
