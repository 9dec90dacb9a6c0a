/* Prints a digest of each expression's type and bits. The test supplies expressions.inc. */
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <type_traits>
#include <typeinfo>

template <class To, class From> To cast(From from) {
    To to;
    std::memcpy((void *)&to, &from, sizeof to);
    return to;
}

static uint64_t mix(uint64_t x) {
    x = (x ^ x >> 31) * 0x9e3779b97f4a7c15 + 1;
    return (x ^ x >> 29) * 0xbf58476d1ce4e5b9;
}

struct Operands {
    __half a, b;
    __nv_bfloat16 g;
    float f;
    double d;
    long long n;
};

/* Each round has every half, and every tie between two halves or a neighbour of that tie. */
enum { ROUNDS = 8, CASES = ROUNDS << 16 };
static Operands cases[CASES];

static Operands make(uint32_t i) {
    const uint16_t code = i, round = i >> 16;
    const uint64_t noise = mix(i);
    const uint16_t partners[] = {code, uint16_t(code ^ 0x8000), uint16_t(code + 1), 0, 0x7c00};
    const __half a = cast<__half>(code);
    const double tie = (double(__half2float(a)) + __half2float(cast<__half>(partners[2]))) / 2;
    Operands made = {a, cast<__half>(round < 5 ? partners[round] : uint16_t(noise >> 40)), cast<__nv_bfloat16>(code)};
    made.f = cast<float>(round < 3 ? cast<uint32_t>(float(tie)) + round - 1 : uint32_t(noise >> 32));
    made.d = cast<double>(round < 3 ? cast<uint64_t>(tie) + round - 1 : noise);
    if (round == 3) made.d = made.f = __half2float(a);
    if (round == 4) made.d = cast<double>(cast<uint64_t>(65520.0) + int16_t(code));
    made.n = round < 4 ? (long long)i - 131072 : (long long)noise >> code % 64;
    return made;
}

template <class Result> void digest(Result (*function)(Operands)) {
    uint64_t sum = 0;
    for (const Operands &each : cases) {
        const Result result = function(each);
        uint64_t bits = 0;
        std::memcpy(&bits, &result, sizeof result);
        sum = mix(sum + bits);
    }
    std::printf("%s %llx\n", typeid(Result).name(), (unsigned long long)sum);
}

#define CHECK(...) digest(+[](Operands given) { auto &[a, b, g, f, d, n] = given; return (__VA_ARGS__); });

int main() {
    for (uint32_t i = 0; i < CASES; i++) cases[i] = make(i);
#include "expressions.inc"
}
