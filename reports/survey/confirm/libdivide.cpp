#include <libdivide.h>

#include "ask.h"

int main(int argc, char **argv) {
    if (argc != 5 || !has(argv[1], "branchfree") || !has(argv[2], "u32_div")) return UNKNOWN_CASE;
    libdivide::branchfree_divider<uint32_t> divider(from_bits<uint32_t>(argv[4]));
    return show(from_bits<uint32_t>(argv[3]) / divider);
}
