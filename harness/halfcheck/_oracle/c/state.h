/* The thread's floating-point state, in the same bits on every processor. _core/fp_state.py reads them. */
#include <fenv.h>

static inline unsigned hc_read_state(void) {
    const int hc_mode = fegetround(), hc_raised = fetestexcept(FE_ALL_EXCEPT);
    const int hc_each[] = {FE_INEXACT, FE_UNDERFLOW, FE_OVERFLOW, FE_DIVBYZERO, FE_INVALID};
    unsigned hc_state = hc_mode == FE_UPWARD ? 1 : hc_mode == FE_DOWNWARD ? 2 : hc_mode == FE_TOWARDZERO ? 3 : 0;
#if defined(__x86_64__)
    /* fegetround may read only the x87 unit, but floats are computed in the SSE unit. */
    const unsigned hc_sse = __builtin_ia32_stmxcsr(), hc_sse_mode = (hc_sse >> 14 & 1) | (hc_sse >> 12 & 2);
    unsigned short hc_x87;
    __asm__ volatile("fnstcw %0" : "=m"(hc_x87));
    const int hc_is_odd = (hc_x87 >> 8 & 3) != 3 || (hc_x87 >> 10 & 3) != (hc_sse >> 13 & 3);
    hc_state = hc_sse_mode | (hc_sse >> 15 & 1) << 2 | (hc_sse >> 6 & 1) << 3;
    hc_state |= ((hc_sse >> 7 & 63) != 63 || (hc_x87 & 63) != 63) << 4;
    if (hc_is_odd && ((hc_x87 >> 8 & 3) != 3 || !hc_sse_mode)) hc_state |= 32;
#elif defined(__aarch64__)
    unsigned long long hc_control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(hc_control));
    hc_state |= (hc_control >> 24 & 1) << 2 | !!(hc_control & 0x9f00) << 4 | !!(hc_control & 0x6080007) << 5;
#endif
    for (int hc_i = 0; hc_i < 5; hc_i++) hc_state |= (unsigned)!!(hc_raised & hc_each[hc_i]) << (8 + hc_i);
    return hc_state;
}

/* Code that resets the state to the default, and does not restore it, shows only from another state. */
static inline void hc_enter_unusual_state(void) {
    feraiseexcept(FE_ALL_EXCEPT);
    fesetround(fegetround() == FE_UPWARD ? FE_DOWNWARD : FE_UPWARD);
#if defined(__x86_64__)
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#elif defined(__aarch64__)
    unsigned long long hc_control;
    __asm__ volatile("mrs %0, fpcr" : "=r"(hc_control));
    __asm__ volatile("msr fpcr, %0" : : "r"(hc_control | 1 << 24));
#endif
}
