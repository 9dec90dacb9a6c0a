/* A converter as a program, for the executable protocol. */
#include <stdio.h>

#include "tensorrt_sample.c"

int main(void) {
    static float in[1 << 14];
    static uint16_t out[1 << 14];
    for (size_t count; (count = fread(in, sizeof *in, 1 << 14, stdin));) {
        for (size_t i = 0; i < count; i++) out[i] = narrow(in[i]);
        fwrite(out, sizeof *out, count, stdout);
    }
    return 0;
}
