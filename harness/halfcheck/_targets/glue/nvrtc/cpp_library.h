/* Stands in for the C++ library under NVRTC, by way of libcu++. The templates that headers
 * specialise must be declared in std itself. */
#ifndef HC_CPP_LIBRARY_H
#define HC_CPP_LIBRARY_H
#include <cuda/std/limits>
#include <cuda/std/type_traits>
#include <cuda/std/utility>
#include <stdint.h>

namespace std {
using namespace ::cuda::std;
#define HC_OPEN(name) template <class T> struct name : ::cuda::std::name<T> {};
HC_OPEN(numeric_limits) HC_OPEN(is_pod) HC_OPEN(is_floating_point) HC_OPEN(is_arithmetic)
HC_OPEN(is_signed) HC_OPEN(is_unsigned)
/* Or a qualified type would miss its specialisation, and every limit would be 0. */
template <class T> struct numeric_limits<const T> : numeric_limits<T> {};
template <class T> struct numeric_limits<volatile T> : numeric_limits<T> {};
template <class T> struct numeric_limits<const volatile T> : numeric_limits<T> {};
template <class T> struct hash;

template <class T> constexpr const T &min(const T &a, const T &b) { return b < a ? b : a; }
template <class T> constexpr const T &max(const T &a, const T &b) { return a < b ? b : a; }

/* Streams take anything and do nothing. */
template <class Char, class Traits = void> struct basic_ostream {
    template <class T> basic_ostream &operator<<(const T &) { return *this; }
};
template <class Char, class Traits = void> struct basic_istream {
    template <class T> basic_istream &operator>>(T &) { return *this; }
};
typedef basic_ostream<char> ostream;
typedef basic_istream<char> istream;
} // namespace std
#endif
