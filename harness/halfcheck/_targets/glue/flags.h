/* The thread's exception flags, numbered as in TestFloat. <fenv.h> is many times slower. */
#define HC_BARRIER(pointer) __asm__ volatile("" : : "r"(pointer) : "memory")

#if defined(__x86_64__)
/* Noted once, as loading a state that was just stored takes twice as long. */
static unsigned hc_clean;
#define HC_NOTE_STATE() (hc_clean = __builtin_ia32_stmxcsr() & ~63u)

/* Returns those raised since the last call. libm raises some in the x87 unit, which is slow to
 * read, so that is done only `hc_thoroughly`. */
static inline unsigned hc_take_flags(int hc_thoroughly) {
    unsigned hc_sse;
    unsigned short hc_x87 = 0;
    __asm__ volatile("stmxcsr %0" : "=m"(hc_sse) : : "memory");
    if (hc_thoroughly) __asm__ volatile("fnstsw %0" : "=a"(hc_x87) : : "memory");
    const unsigned hc_raised = (hc_sse | hc_x87) & 63;
    __asm__ volatile("ldmxcsr %0" : : "m"(hc_clean) : "memory");
    if (hc_x87 & 63) __asm__ volatile("fnclex" : : : "memory");
    return hc_raised >> 5 | (hc_raised >> 3 & 2) | (hc_raised >> 1 & 4) | (hc_raised & 4) << 1 | (hc_raised & 1) << 4;
}
#elif defined(__aarch64__)
#define HC_NOTE_STATE()
static inline unsigned hc_take_flags(int hc_thoroughly) {
    unsigned long hc_raised;
    __asm__ volatile("mrs %0, fpsr" : "=r"(hc_raised) : : "memory");
    if (hc_raised) __asm__ volatile("msr fpsr, xzr" : : : "memory");
    return (hc_raised >> 4 & 1) | (hc_raised >> 2 & 2) | (hc_raised & 4) | (hc_raised & 2) << 2 | (hc_raised & 1) << 4;
}
#else
#include <fenv.h>
#define HC_NOTE_STATE()
static inline unsigned hc_take_flags(int hc_thoroughly) {
    const int hc_raised = fetestexcept(FE_ALL_EXCEPT), hc_each[] = {FE_INEXACT, FE_UNDERFLOW, FE_OVERFLOW, FE_DIVBYZERO, FE_INVALID};
    unsigned hc_flags = 0;
    for (int hc_i = 0; hc_i < 5; hc_i++) hc_flags |= (unsigned)!!(hc_raised & hc_each[hc_i]) << hc_i;
    feclearexcept(FE_ALL_EXCEPT);
    return hc_flags;
}
#endif
