/* A 16-bit float class, included once for each, with the overloads that CUDA 13 gives it. One
 * fewer, and C++ would quietly go through float instead. The includer defines HC_SELF, HC_RAW,
 * HC_OTHER (the other class), HC_NARROW, HC_WIDEN and the three HC_HAS_ switches. */
struct __align__(2) HC_SELF {
    HC_SELF() = default;
    constexpr HC_SELF(const HC_RAW &hc_a) : __x(hc_a.x) {}
    HC_SELF &operator=(const HC_RAW &hc_a) { return __x = hc_a.x, *this; }
    volatile HC_SELF &operator=(const HC_RAW &hc_a) volatile { __x = hc_a.x; return *this; }
    volatile HC_SELF &operator=(const volatile HC_RAW &hc_a) volatile { __x = hc_a.x; return *this; }
    operator HC_RAW() const { return {__x}; }
    operator HC_RAW() const volatile { return {__x}; }

#define HC_FROM(hc_type) HC_SELF(hc_type hc_a) : __x(HC_NARROW(hc_a)) {}
#define HC_SET(hc_type) HC_FROM(hc_type) HC_SELF &operator=(hc_type hc_a) { return __x = HC_NARROW(hc_a), *this; }
#define HC_TO(hc_type) operator hc_type() const { return hc_saturate<hc_type>(HC_WIDEN(__x)); }
#ifdef HC_HAS_CONVERSIONS
    HC_NEEDS_TOOLKIT explicit HC_SELF(HC_OTHER);
    HC_SET(float) HC_SET(double)
    operator float() const { return HC_WIDEN(__x); }
#ifdef HC_HAS_INTEGERS
    HC_SET(short) HC_SET(int) HC_FROM(long) HC_SET(long long)
    HC_SET(unsigned short) HC_SET(unsigned) HC_FROM(unsigned long) HC_SET(unsigned long long)
    HC_TO(char) HC_TO(signed char) HC_TO(short) HC_TO(int) HC_TO(long) HC_TO(long long)
    HC_TO(unsigned char) HC_TO(unsigned short) HC_TO(unsigned) HC_TO(unsigned long) HC_TO(unsigned long long)
    constexpr operator bool() const { return __x & 0x7fff; }
#endif
#endif

protected:
    unsigned short __x;
};

#define HC_FLOAT(hc_a) HC_WIDEN(static_cast<HC_RAW>(hc_a).x)
#define HC_ARITHMETIC(hc_op) \
    inline HC_SELF operator hc_op(const HC_SELF &hc_a, const HC_SELF &hc_b) { \
        return HC_RAW{HC_NARROW(HC_FLOAT(hc_a) hc_op HC_FLOAT(hc_b))}; \
    } \
    inline HC_SELF &operator hc_op##=(HC_SELF &hc_a, const HC_SELF &hc_b) { return hc_a = hc_a hc_op hc_b; }
#define HC_STEP(hc_op) \
    inline HC_SELF &operator hc_op##hc_op(HC_SELF &hc_a) { return hc_a hc_op##= HC_RAW{HC_NARROW(1)}; } \
    inline HC_SELF operator hc_op##hc_op(HC_SELF &hc_a, int) { \
        const HC_SELF hc_before = hc_a; \
        return hc_op##hc_op hc_a, hc_before; \
    }
#define HC_COMPARE(hc_op) \
    inline bool operator hc_op(const HC_SELF &hc_a, const HC_SELF &hc_b) { return HC_FLOAT(hc_a) hc_op HC_FLOAT(hc_b); }
#ifdef HC_HAS_OPERATORS
HC_ARITHMETIC(+) HC_ARITHMETIC(-) HC_ARITHMETIC(*) HC_ARITHMETIC(/) HC_STEP(+) HC_STEP(-)
HC_COMPARE(==) HC_COMPARE(!=) HC_COMPARE(<) HC_COMPARE(<=) HC_COMPARE(>) HC_COMPARE(>=)
inline HC_SELF operator+(const HC_SELF &hc_a) { return hc_a; }
inline HC_SELF operator-(const HC_SELF &hc_a) { return HC_RAW{HC_NARROW(-HC_FLOAT(hc_a))}; }
#endif

#undef HC_SELF
#undef HC_RAW
#undef HC_OTHER
#undef HC_NARROW
#undef HC_WIDEN
#undef HC_HAS_CONVERSIONS
#undef HC_HAS_INTEGERS
#undef HC_HAS_OPERATORS
#undef HC_FROM
#undef HC_SET
#undef HC_TO
#undef HC_FLOAT
#undef HC_ARITHMETIC
#undef HC_STEP
#undef HC_COMPARE
