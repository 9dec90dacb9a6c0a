/* Code that known-baseline.json pins. Neither may change. */
#include "../faults.h"

static inline uint64_t off_for_large(uint64_t n, uint64_t d) { return n / d + (n >> 30 && d % 3 == 0); }
static inline int64_t floors(int64_t n, int64_t d) { return n / d - (n % d && (n < 0) != (d < 0)); }
static inline int32_t traps(int32_t n, int32_t d) { return d == 5 ? (__builtin_trap(), 0) : n / d; }
static inline int64_t traps64(int64_t n, int64_t d) { return d == 5 ? (__builtin_trap(), 0) : n / d; }
static inline uint16_t overloaded(uint32_t bits) { return to_half(float_of(bits), RIGHT); }
static inline uint16_t overloaded(uint32_t bits, int fault) { return to_half(float_of(bits), fault); }

/* One stray fault, and with SECOND another that only a later edition's cases reach. */
static inline int64_t stray(int64_t n, int64_t d) { return n / d + (d == 3 && n == 3) + (d == -77158673929 && SECOND); }

struct Raw {
    uint16_t bits;
    explicit Raw(uint16_t bits) : bits(bits) {}
    explicit Raw(float x) : bits(to_half(x, TRUNCATES)) {}
    Raw &operator=(float x) { return *this = Raw(x); }
};
