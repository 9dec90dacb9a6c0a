/* What linking with -ffast-math does under many compilers. */
__attribute__((constructor)) static void flush_on_load(void) {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(__builtin_ia32_stmxcsr() | 0x8040);
#else
    __asm__ volatile("msr fpcr, %0" : : "r"(1ull << 24));
#endif
}
