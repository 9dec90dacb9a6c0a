/* Handlers for -fsanitize=undefined that note which places each case reaches. The usual runtime
 * reports a place once and without the input. Every handler's first argument starts with a place. */
typedef struct {
    const char *file;
    unsigned line, column;
} hc_place;

static struct {
    const hc_place *place;
    const char *what;
} hc_sites[64];
static unsigned long long hc_reached;

#ifdef __cplusplus
#define HC_HANDLER_LINKAGE extern "C"
#else
#define HC_HANDLER_LINKAGE
#endif
#define HC_UNCHECKED __attribute__((no_sanitize("undefined")))

HC_UNCHECKED static void hc_note(const void *place, const char *what) {
    int site = 0;
    while (site < 63 && hc_sites[site].place && hc_sites[site].place != place) site++;
    hc_sites[site].place = (const hc_place *)place;
    hc_sites[site].what = what;
    hc_reached |= 1ull << site;
}

HC_EXPORT HC_UNCHECKED unsigned long long hc_take_reached(void) {
    unsigned long long reached = hc_reached;
    hc_reached = 0;
    return reached;
}

HC_EXPORT HC_UNCHECKED const char *hc_site(int site, const char **file, unsigned *line) {
    *file = hc_sites[site].place->file;
    *line = hc_sites[site].place->line;
    return hc_sites[site].what;
}

/* A label is the symbol's whole name, so it needs the underscore that Mach-O puts before C's. */
#define HC_QUOTED(text) #text
#define HC_LABEL(prefix, name) __asm__(HC_QUOTED(prefix) name)
#define HC_HANDLER(name, what, then) \
    HC_HANDLER_LINKAGE void hc_on_##name(const void *place) HC_LABEL(__USER_LABEL_PREFIX__, "__ubsan_handle_" #name); \
    HC_UNCHECKED __attribute__((used)) void hc_on_##name(const void *place) { hc_note(place, what); then; }

HC_HANDLER(add_overflow, "signed addition overflows", )
HC_HANDLER(sub_overflow, "signed subtraction overflows", )
HC_HANDLER(mul_overflow, "signed multiplication overflows", )
HC_HANDLER(negate_overflow, "negation of the most negative value", )
HC_HANDLER(divrem_overflow, "division by zero, or of the most negative value by -1", )
HC_HANDLER(shift_out_of_bounds, "shift by the type's width or more, by a negative count, or out of a signed type", )
HC_HANDLER(out_of_bounds, "array index out of bounds", )
HC_HANDLER(type_mismatch_v1, "access through a null, misaligned or too small pointer", )
HC_HANDLER(pointer_overflow, "pointer arithmetic overflows", )
HC_HANDLER(load_invalid_value, "load of an invalid bool or enum", )
HC_HANDLER(float_cast_overflow, "float out of the range of the integer that it is converted to", )
HC_HANDLER(invalid_builtin, "zero passed to clz or ctz", )
HC_HANDLER(vla_bound_not_positive, "array of no length", )
HC_HANDLER(nonnull_arg, "null passed where it is not allowed", )
HC_HANDLER(builtin_unreachable, "unreachable code", __builtin_trap())
HC_HANDLER(missing_return, "function ends without returning", __builtin_trap())
