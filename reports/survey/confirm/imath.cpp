#include <Imath/half.h>

#include "ask.h"

int main(int argc, char **argv) {
    if (argc != 4 || !has(argv[2], "_limits")) return UNKNOWN_CASE;
    return ask_limits<Imath::half>(argv[3]);
}
