/* Telling a type's own operations from those that it gets by converting to float.
 * A deleted overload that takes anything loses to the type's own, and ties with a conversion.
 * This follows the user's header, so its names keep clear of that header's macros. */
#include <cmath>
#include <cstdlib>
#include <limits>

#undef min
#undef max

namespace hc_elsewhere {
struct Stranger {
    bool operator<(const Stranger &) const, operator>(const Stranger &) const;
};
/* Whether a template that takes any type is in sight, as after `using namespace std`. */
#define HC_IS_GENERIC(name) \
    template <class HcT> auto is_generic_##name(HcT hc_x, int) -> decltype((void)name(hc_x, hc_x), short()); \
    template <class HcT> char is_generic_##name(HcT, long);
HC_IS_GENERIC(min) HC_IS_GENERIC(max)
} // namespace hc_elsewhere

namespace hc_own {
using hc::Any;
#define HC_BINARY(name) void name(Any, Any) = delete;
#define HC_UNARY(name) void name(Any) = delete;
HC_BINARY(operator+) HC_BINARY(operator-) HC_BINARY(operator*) HC_BINARY(operator/) HC_BINARY(operator%)
HC_BINARY(operator==) HC_BINARY(operator!=) HC_BINARY(operator<) HC_BINARY(operator<=)
HC_BINARY(operator>) HC_BINARY(operator>=) HC_UNARY(operator-)
HC_BINARY(min) HC_BINARY(max) HC_BINARY(fmin) HC_BINARY(fmax) HC_BINARY(__hmin) HC_BINARY(__hmax)
HC_BINARY(__hadd) HC_BINARY(__hsub) HC_BINARY(__hmul) HC_BINARY(__hdiv) HC_UNARY(__hneg)
HC_BINARY(__heq) HC_BINARY(__hneu) HC_BINARY(__hlt) HC_BINARY(__hle) HC_BINARY(__hgt) HC_BINARY(__hge)
HC_UNARY(sqrt) HC_UNARY(hsqrt) HC_UNARY(abs) HC_UNARY(fabs) HC_UNARY(__habs)
HC_UNARY(isnan) HC_UNARY(isinf) HC_UNARY(isfinite) HC_UNARY(__hisnan) HC_UNARY(__hisinf)
HC_UNARY(floor) HC_UNARY(ceil) HC_UNARY(trunc) HC_UNARY(round) HC_UNARY(rint) HC_UNARY(nearbyint)
HC_UNARY(hfloor) HC_UNARY(hceil) HC_UNARY(htrunc) HC_UNARY(hrint) HC_UNARY(nextup) HC_UNARY(nextdown)
HC_BINARY(nextafter) HC_BINARY(copysign) HC_BINARY(fmod) HC_BINARY(ldexp) HC_UNARY(signbit) HC_UNARY(isnormal)
#define HC_WITH_CUDAS(name) HC_UNARY(name) HC_UNARY(h##name)
HC_WITH_CUDAS(exp) HC_WITH_CUDAS(exp2) HC_WITH_CUDAS(exp10) HC_WITH_CUDAS(log) HC_WITH_CUDAS(log2) HC_WITH_CUDAS(log10)
HC_WITH_CUDAS(sin) HC_WITH_CUDAS(cos) HC_WITH_CUDAS(tanh) HC_WITH_CUDAS(rcp) HC_WITH_CUDAS(rsqrt)
HC_UNARY(expm1) HC_UNARY(log1p) HC_UNARY(tan) HC_UNARY(erf)
HC_UNARY(sigmoid) HC_UNARY(silu) HC_UNARY(softplus) HC_UNARY(gelu) HC_UNARY(gelu_tanh)
void fma(Any, Any, Any) = delete;
void __hfma(Any, Any, Any) = delete;

/* This ties with such a template, and loses to one for the type alone. */
#define HC_NOT_GENERIC(name) \
    template <class HcT, bool hc_is = sizeof(hc_elsewhere::is_generic_##name(hc_elsewhere::Stranger(), 0)) == 2, \
              typename hc::When<hc_is>::type = 0> \
    void name(const HcT &, const HcT &) = delete;
HC_NOT_GENERIC(min) HC_NOT_GENERIC(max)
} // namespace hc_own

namespace hc {
template <class HcT, class HcR, typename When<Same<HcT, typename Plain<HcR>::type>::value>::type = 0>
HC_FUNCTION HcT same(const HcT &, const HcR &hc_result) { return hc_result; }

template <class HcT, typename When<std::numeric_limits<HcT>::is_specialized>::type = 0>
std::numeric_limits<HcT> limits_of();

/* A member that needs its argument converted first ties with the deleted one. */
template <class HcT> struct WithLongDouble : HcT {
    using HcT::HcT;
    using HcT::operator=;
    WithLongDouble(long double) = delete;
    void operator=(long double) = delete;
};
template <class HcT, bool = __is_class(HcT) && !__is_final(HcT)> struct OwnMembers {
    typedef HcT Constructed;
    static Empty &assignable();
};
template <class HcT> struct OwnMembers<HcT, true> {
    typedef WithLongDouble<HcT> Constructed;
    static Constructed &assignable();
};
template <class HcT, class HcX> HC_FUNCTION HcT assigned(HcX hc_x) {
    HcT hc_target = from_bits<HcT>(0x0505);
    hc_target = hc_x;
    return hc_target;
}

template <class HcT, typename When<sizeof(HcT) == 2 * sizeof(float)>::type = 0> char two(const HcT &);

/* Compiles for a built-in type, and for a class whose one implicit conversion is to a float. */
char only_real(float), only_real(double);
char only_real(int) = delete;
char only_real(long long) = delete;
template <class HcT, typename When<!__is_class(HcT) && !__is_union(HcT)>::type = 0> char only_real(HcT);
/* The same, but other conversions may stand beside it: float to double beats them all. */
char widens(float), widens(double);
template <class HcT, typename When<!__is_class(HcT) && !__is_union(HcT)>::type = 0> char widens(HcT);
} // namespace hc

#define HC_SAME(operand, result) hc::same(operand, result)
#define HC_IF(condition, ...) ((void)sizeof((condition, 0)), __VA_ARGS__)
#define HC_STD(name, ...) [&] { using std::name; using hc_own::name; return (name)(__VA_ARGS__); }()
#define HC_LIMITS(...) decltype(hc::limits_of<__VA_ARGS__>())
