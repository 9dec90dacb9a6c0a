/* Moving bits into and out of the user's types, in C, C++ and CUDA. */
#ifndef HC_GLUE_H
#define HC_GLUE_H

#ifdef __CUDACC_RTC__
#define HC_FUNCTION __device__ __forceinline__
#define HC_COPY memcpy
#else
#include <stddef.h>
#include <stdint.h>
#define HC_FUNCTION static inline __attribute__((always_inline, unused))
#define HC_COPY __builtin_memcpy
#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "halfcheck needs a little-endian target"
#endif
#endif

/* Whether an integer is neither the zero nor the sign extension of its low `size` bytes. */
#define HC_HIGH(x, size) (((unsigned long long)(x) & ~0ull >> (64 - 8 * sizeof(x))) >> (8 * (size) - 1))
#define HC_EXCEEDS(x, size) \
    (sizeof(x) > (size) && sizeof(x) <= 8 && HC_HIGH(x, size) > 1 && HC_HIGH(x, size) != ~0ull >> (63 - 8 * (sizeof(x) - (size))))

#ifdef __cplusplus
#define HC_AUTO auto
#define HC_ASSERT static_assert
#define HC_EXPORT extern "C" __attribute__((visibility("default")))
#define HC_BOOL bool
#define HC_IS_REAL(x) (sizeof(hc::real_kind(x)) == 2)
#define HC_IS_INTEGER(x) (hc::Integer<decltype(x)>::value)
#define HC_IS_BOOL(x) (hc::Same<decltype(x), bool>::value)
#define HC_IS_ADDRESS(x) (hc::Address<decltype(x)>::value)
#define HC_DROPS_BITS(x, size) hc::drops_bits<size>(x)
#define HC_REAL(x) hc::real(x)
#define HC_SET_REAL(x, value) hc::set_real(x, value)
#define HC_FROM_BITS(type, name, bits) type name = hc::from_bits<type>(bits)

namespace hc {
template <class A, class B> struct Same { static const bool value = false; };
template <class A> struct Same<A, A> { static const bool value = true; };
template <class T> struct Plain { typedef T type; };
template <class T> struct Plain<const T> : Plain<T> {};
template <class T> struct Plain<T &> : Plain<T> {};
template <class T> struct Plain<T &&> : Plain<T> {};
template <bool> struct When {};
template <> struct When<true> { typedef int type; };

template <class T, class = int> struct Integer { static const bool value = __is_enum(T); };
template <class T> struct Integer<T, typename When<!__is_class(T) && sizeof(T() % 2 + (char *)0)>::type> {
    static const bool value = true;
};

/* A pointer, or a function that was named and not called. */
template <class T, class = void> struct Address { static const bool value = false; };
template <class T> struct Address<T *> { static const bool value = true; };
template <class T> struct Address<T, decltype((void)&T::operator())> { static const bool value = true; };

template <int size, class T, typename When<!Integer<T>::value>::type = 0>
HC_FUNCTION bool drops_bits(const T &) { return false; }
template <int size, class T, typename When<Integer<T>::value>::type = 0>
HC_FUNCTION bool drops_bits(T x) { return HC_EXCEEDS(x, size); }

template <class T> char real_kind(const T &);
short real_kind(float);
short real_kind(double);
template <class T> HC_FUNCTION float real(const T &) { return 0; }
HC_FUNCTION float real(float x) { return x; }
HC_FUNCTION double real(double x) { return x; }
template <class T> HC_FUNCTION void set_real(T &, double) {}
HC_FUNCTION void set_real(double &x, double value) { x = value; }
#ifndef __CUDACC_RTC__
short real_kind(long double);
HC_FUNCTION long double real(long double x) { return x; }
HC_FUNCTION void set_real(long double &x, double value) { x = value; }
#endif

/* The type may have no default constructor. Bytes beyond the operand's are zero. */
template <class T, class Bits> HC_FUNCTION T from_bits(Bits bits) {
    union Storage {
        char bytes[sizeof(T)];
        T value;
        Storage() {}
        ~Storage() {}
    } storage;
    for (unsigned i = sizeof bits; i < sizeof(T); i++) storage.bytes[i] = 0;
    HC_COPY((void *)&storage.value, &bits, sizeof(T) < sizeof bits ? sizeof(T) : sizeof bits);
    return storage.value;
}

template <class... A> struct List {};
template <class R, class... A> List<A...> parameters(R (*)(A...));
template <class C, class R, class... A> List<A...> of_method(R (C::*)(A...));
template <class C, class R, class... A> List<A...> of_method(R (C::*)(A...) const);
template <class F> auto parameters(const F &) -> decltype(of_method(&F::operator()));
template <int I, class L> struct Parameter;
template <class A, class... Rest> struct Parameter<0, List<A, Rest...>> : Plain<A> {};
template <int I, class A, class... Rest> struct Parameter<I, List<A, Rest...>> : Parameter<I - 1, List<Rest...>> {};

/* Of overloaded functions, picks the one whose parameter has the operand's size. */
template <class Bits> struct AsBits {
    Bits bits;
    template <class T, typename When<sizeof(T) == sizeof(Bits)>::type = 0> operator T() const {
        return from_bits<T>(bits);
    }
};

/* Picks the one whose parameter is a T, where a plain call would convert the number. */
template <class T> struct Only {
    T value;
    template <class U, typename When<Same<T, typename Plain<U>::type>::value>::type = 0>
    operator U() const { return value; }
};

template <class F, class T> auto takes(const F &f, T x, int) -> decltype(f(x), short());
template <class F, class T> char takes(const F &, T, long);

struct Empty {};
struct Full { int member; };
template <class T, class = typename T::type> HC_FUNCTION bool has_type(int) { return true; }
template <class T> HC_FUNCTION bool has_type(...) { return false; }
struct Any { template <class T> Any(const T &); };
} // namespace hc

#else
#define HC_AUTO __extension__ __auto_type
#define HC_ASSERT __extension__ _Static_assert
#define HC_EXPORT __attribute__((visibility("default")))
#define HC_BOOL _Bool
#define HC_IS_REAL(x) _Generic((x), float: 1, double: 1, long double: 1, default: 0)
#define HC_IS_INTEGER(x) (__builtin_classify_type(x) >= 1 && __builtin_classify_type(x) <= 4)
#define HC_IS_BOOL(x) _Generic((x), _Bool: 1, default: 0)
#define HC_IS_ADDRESS(x) (__builtin_classify_type(x) == 5)
#define HC_DROPS_BITS(x, size) HC_EXCEEDS(__builtin_choose_expr(HC_IS_INTEGER(x), x, 0), size)
#define HC_REAL(x) _Generic((x), float: (x), double: (x), long double: (x), default: 0.0f)
#define HC_SET_REAL(x, value) (*_Generic((x), double: &(x), long double: &(x), default: &(double){0}) = (value))
#define HC_FROM_BITS(type, name, bits) \
    type name; \
    __builtin_memset(&name, 0, sizeof name); \
    HC_COPY(&name, &(bits), sizeof name < sizeof(bits) ? sizeof name : sizeof(bits))
#endif

#endif
