/* Telling a type's own operations from those that it gets by converting to float.
 * A deleted overload that takes anything loses to the type's own, and ties with a conversion. */
#include <cmath>
#include <cstdlib>
#include <limits>

#undef min
#undef max

namespace hc_own {
using hc::Any;
#define HC_BINARY(name) void name(Any, Any) = delete;
#define HC_UNARY(name) void name(Any) = delete;
HC_BINARY(operator+) HC_BINARY(operator-) HC_BINARY(operator*) HC_BINARY(operator/) HC_BINARY(operator%)
HC_BINARY(operator==) HC_BINARY(operator!=) HC_BINARY(operator<) HC_BINARY(operator<=)
HC_BINARY(operator>) HC_BINARY(operator>=) HC_UNARY(operator-)
HC_BINARY(min) HC_BINARY(max) HC_BINARY(fmin) HC_BINARY(fmax) HC_BINARY(__hmin) HC_BINARY(__hmax)
HC_UNARY(sqrt) HC_UNARY(hsqrt) HC_UNARY(abs) HC_UNARY(fabs) HC_UNARY(__habs)
HC_UNARY(isnan) HC_UNARY(isinf) HC_UNARY(isfinite) HC_UNARY(__hisnan) HC_UNARY(__hisinf)
void fma(Any, Any, Any) = delete;
void __hfma(Any, Any, Any) = delete;
} // namespace hc_own

namespace hc {
template <class T, class R, typename When<Same<T, typename Plain<R>::type>::value>::type = 0>
HC_FUNCTION T same(const T &, const R &result) { return result; }

template <class T, typename When<std::numeric_limits<T>::is_specialized>::type = 0>
std::numeric_limits<T> limits_of();

/* A constructor from float alone ties with this one, and one that takes a double beats it. */
template <class T> struct WithLongDouble : T {
    using T::T;
    WithLongDouble(long double) = delete;
};
template <class T, bool = __is_class(T) && !__is_final(T)> struct FromDouble { typedef T type; };
template <class T> struct FromDouble<T, true> { typedef WithLongDouble<T> type; };
} // namespace hc

#define HC_SAME(operand, result) hc::same(operand, result)
#define HC_STD(name, ...) [&] { using std::name; using hc_own::name; return name(__VA_ARGS__); }()
#define HC_LIMITS(...) decltype(hc::limits_of<__VA_ARGS__>())
