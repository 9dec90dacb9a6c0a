/* A function's signature as constants, for signatures.py. It follows the user's header.
 * A type is six bytes: its kind, size and sign; and the kind and size of what it points to, and whether that is const. */
#define HC_SIGNATURE(number) 'H', 'C', 'S', 'I', 'G', 'N', 'A', 'T', 'U', 'R', 'E', (number) % 256, (number) / 256
#define HC_BYTE(size) ((size) < 255 ? (size) : 255)

#ifdef __cplusplus
namespace hc {
template <class HcT> struct Value {
    enum {
        kind = Same<HcT, bool>::value ? HC_KIND_BOOL : Integer<HcT>::value ? HC_KIND_INTEGER
               : Same<HcT, float>::value || Same<HcT, double>::value ? HC_KIND_REAL : HC_KIND_OTHER,
        size = HC_BYTE(sizeof(HcT))
    };
};
template <> struct Value<void> { enum { kind = HC_KIND_VOID, size = 0 }; };
template <class HcT> struct Value<HcT *> { enum { kind = HC_KIND_POINTER, size = sizeof(HcT *) }; };
template <class HcT, bool = Integer<HcT>::value> struct Signed { enum { value = 0 }; };
template <class HcT> struct Signed<HcT, true> { enum { value = __is_enum(HcT) || (HcT)(__is_enum(HcT) ? 0 : -1) < (HcT)0 }; };
template <> struct Signed<void, false> { enum { value = 0 }; };
template <class HcT> struct Element : Value<void> { enum { is_const = 0 }; };
template <class HcT> struct Element<HcT *> : Value<HcT> { enum { is_const = 0 }; };
template <class HcT> struct Element<const HcT *> : Value<HcT> { enum { is_const = 1 }; };

template <class HcR, class... HcA> HcR result_of(HcR (*)(HcA...));
template <class HcC, class HcR, class... HcA> HcR method_result(HcR (HcC::*)(HcA...));
template <class HcC, class HcR, class... HcA> HcR method_result(HcR (HcC::*)(HcA...) const);
template <class HcF> auto result_of(const HcF &) -> decltype(method_result(&HcF::operator()));

template <class HcL> struct Count;
template <class... HcA> struct Count<List<HcA...>> { enum { value = sizeof...(HcA) }; };
template <int hc_i, class HcL, bool = (hc_i < Count<HcL>::value)> struct ParameterOrVoid : Parameter<hc_i, HcL> {};
template <int hc_i, class HcL> struct ParameterOrVoid<hc_i, HcL, false> { typedef void type; };

/* For --type: a function of the type, which exists only if the type shows that it has lanes. */
template <class HcT> auto lanes_probe(int) -> decltype((void)((HcT *)0)->y, (HcT(*)(HcT))0);
template <class HcT> auto lanes_probe(long) -> decltype((void)(*(HcT *)0)[0], (HcT(*)(HcT))0);
#ifdef HC_HAS_FLOAT2
template <class HcT> auto lanes_probe(Any) -> decltype((void)HcT(float2()), (HcT(*)(HcT))0);
template <class HcT> auto lanes_probe(Any) -> decltype((void)HcT(float4()), (HcT(*)(HcT))0);
#endif
} // namespace hc
#define HC_DESCRIBE(HcT) \
    hc::Value<HcT>::kind, hc::Value<HcT>::size, hc::Signed<HcT>::value, hc::Element<HcT>::kind, hc::Element<HcT>::size, hc::Element<HcT>::is_const

#else
#define HC_IS_VOID(HcT) __builtin_types_compatible_p(HcT, void)
#define HC_SOME(HcT) (*__builtin_choose_expr(HC_IS_VOID(HcT), (char *)0, (HcT *)0))
#define HC_KIND(HcT) \
    (HC_IS_VOID(HcT) ? HC_KIND_VOID : __builtin_types_compatible_p(HcT, _Bool) ? HC_KIND_BOOL \
     : HC_IS_REAL(HC_SOME(HcT)) ? HC_KIND_REAL : HC_IS_ADDRESS(HC_SOME(HcT)) ? HC_KIND_POINTER \
     : HC_IS_INTEGER(HC_SOME(HcT)) ? HC_KIND_INTEGER : HC_KIND_OTHER)
#define HC_POINTER(HcT) __builtin_choose_expr(HC_IS_ADDRESS(HC_SOME(HcT)), HC_SOME(HcT), (void *)0)
#define HC_ELEMENT(HcT) __typeof__(*HC_POINTER(HcT))
#define HC_IS_SIGNED(HcT) ((__typeof__(__builtin_choose_expr(HC_IS_INTEGER(HC_SOME(HcT)), HC_SOME(HcT), 0u)))-1 < 0)
#define HC_DESCRIBE(HcT) \
    HC_KIND(HcT), HC_BYTE(sizeof HC_SOME(HcT)), HC_IS_SIGNED(HcT), HC_KIND(HC_ELEMENT(HcT)), HC_BYTE(sizeof HC_SOME(HC_ELEMENT(HcT))), \
        __builtin_types_compatible_p(HC_ELEMENT(HcT) *, const HC_ELEMENT(HcT) *)
#endif
