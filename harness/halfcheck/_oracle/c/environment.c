#include <fenv.h>
#include <string.h>

#include "environment.h"
#include "state.h"

_Static_assert(sizeof(fenv_t) <= sizeof(Environment), "Environment must hold a fenv_t");

void swap_environment(Environment *other) {
    fenv_t mine;
    fegetenv(&mine);
    fesetenv((const fenv_t *)other);
    memcpy(other, &mine, sizeof mine);
}

void default_environment(Environment *out) {
    fenv_t mine;
    fegetenv(&mine);
    fesetenv(FE_DFL_ENV);
    fegetenv((fenv_t *)out);
    fesetenv(&mine);
}

int enter_state(int state) {
    switch (state) {
    case STATE_UP: return !fesetround(FE_UPWARD);
    case STATE_DOWN: return !fesetround(FE_DOWNWARD);
    case STATE_TOWARD_ZERO: return !fesetround(FE_TOWARDZERO);
#if defined(__x86_64__)
    case STATE_FLUSH_TO_ZERO: __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8000); return 1;
    case STATE_DENORMALS_ARE_ZERO: __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x40); return 1;
#elif defined(__aarch64__)
    case STATE_FLUSH_TO_ZERO: { /* Arm's one bit flushes operands too */
        unsigned long long fpcr;
        __asm__ volatile("mrs %0, fpcr" : "=r"(fpcr));
        __asm__ volatile("msr fpcr, %0" : : "r"(fpcr | 1 << 24));
        return 1;
    }
#endif
    }
    return state == STATE_DEFAULT;
}

unsigned read_state(void) { return hc_read_state(); }
void enter_unusual_state(void) { hc_enter_unusual_state(); }
