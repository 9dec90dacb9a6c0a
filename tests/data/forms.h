/* Right converters in the forms that C and C++ code takes, and types with several spellings. */
#include "faults.h"

static inline uint16_t of_bits(uint32_t bits) { return to_half(float_of(bits), RIGHT); }
static inline uint16_t of_value(float x) { return to_half(x, RIGHT); }
__attribute__((noinline, const)) static uint16_t attributed(uint32_t bits __attribute__((unused))) { return of_bits(bits); }
static uint16_t (*pointer)(uint32_t) = of_bits;
static inline uint16_t of_pointer(const float *x) { return of_value(*x); }
static inline uint32_t tagged(float x) { return of_value(x) | (x == 2.0f) << 20; }
#define alias of_bits
#define FORWARDS_BITS(x) of_bits(x)
#define FORWARDS_VALUE(x) of_value(x)
#define NEGATED(h) ((h) ^ 0x8000)

#ifdef __cplusplus
inline uint16_t overloaded(uint32_t bits) { return of_bits(bits); }
inline uint16_t overloaded(uint32_t, int) { return 0; }
inline uint16_t by_value_too(uint32_t) { return 0; }
inline uint16_t by_value_too(const float &x, int = 0) { return of_value(x); }
static const auto lambda = [](uint32_t bits) { return of_bits(bits); };
template <class Word> bool is_nan(Word h) { return (h & 0x7fff) > 0x7c00; }
template <class Word> uint16_t generic(Word bits) { return of_bits(bits); }

namespace forms {
struct Twins {
    uint16_t bits;
    Twins(float x) : bits(of_value(x)) {}
    operator float() const { return to_float(bits, RIGHT); }
    Twins &operator=(float x) { return bits = to_half(x, TRUNCATES), *this; }
    friend Twins abs(Twins x) { return x.bits &= 0x7fff, x; }
    friend Twins fabs(Twins x) { return x; }
    friend bool operator<(Twins, Twins) { return true; }
    friend Twins fmax(Twins a, Twins) { return a; }
    bool isnan() const { return false; }
    friend bool isnan(Twins x) { return x.bits > 0x7c00; }
};

struct Raw {
    uint16_t bits;
    explicit Raw(uint16_t bits) : bits(bits) {}
    explicit Raw(float x) : bits(of_value(x)) {}
    explicit operator uint16_t() const { return bits; }
    explicit operator float() const { return to_float(bits, RIGHT); }
    operator bool() const { return bits & 0x7fff; }
};

struct Storage {
    uint16_t bits;
    Storage(uint16_t bits) : bits(bits) {}
    operator uint16_t() const { return bits; }
    bool isnan() const { return is_nan(bits); }
};

struct Brain {
    uint16_t bits;
    Brain(float x) : bits(to_narrow(x, 8, 7, 127, IEEE, RIGHT)) {}
};
} // namespace forms
using namespace std;
#endif
