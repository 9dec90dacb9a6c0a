/* Several values in one: lane 0 lowest. It follows the user's header, to see CUDA's types. */
#if defined(__CUDACC__) || defined(__VECTOR_TYPES_H__)
#define HC_HAS_FLOAT2
#define HC_REALS(type, lanes) type##lanes
#define HC_INTEGERS(type, size) uint4
#else
#define HC_REALS(type, lanes) type __attribute__((vector_size(sizeof(type) * lanes)))
#if defined(__x86_64__) /* where every vector of integers has one type */
#define HC_INTEGERS(type, size) long long __attribute__((vector_size(size)))
#else
#define HC_INTEGERS(type, size) type __attribute__((vector_size(size)))
#endif
#endif

/* The bits from one lane to the next, in a value of `size` bytes. They are those of --lane-bits
 * where that can be meant, and else as close as the format and the value's size allow. */
#define HC_STRIDE(size, lanes, bits, bytes, asked) \
    ((asked) >= (bits) && (lanes) * (asked) <= 8 * (size) ? (asked) : (bits) == 4 && (size) < (lanes) ? 4 : 8 * (bytes))
/* Truth values are a mask with lanes as wide as the operands', or a bit each, or a byte each. */
#define HC_TRUTH_STRIDE(size, lanes, operand_size) \
    ((size) == (operand_size) && (size) >= (lanes) ? 8 * (size) / (lanes) : (size) == ((lanes) + 7) / 8 ? 1 : (size) == (lanes) ? 8 : 0)

HC_FUNCTION void hc_pack(void *hc_value, int hc_stride, const void *hc_from, int hc_bytes, int hc_lanes) {
    unsigned char *hc_to = (unsigned char *)hc_value;
    const unsigned char *hc_each = (const unsigned char *)hc_from;
    if (hc_stride == 8 * hc_bytes) HC_COPY(hc_value, hc_from, hc_lanes * hc_bytes);
    else for (int hc_i = 0; hc_i < hc_lanes; hc_i++) {
        if (hc_stride == 4) hc_to[hc_i / 2] |= hc_each[hc_i] << hc_i % 2 * 4;
        else HC_COPY(hc_to + hc_i * hc_stride / 8, hc_each + hc_i * hc_bytes, hc_bytes);
    }
}

HC_FUNCTION void hc_unpack(const void *hc_value, int hc_stride, void *hc_to, int hc_bytes, int hc_lanes) {
    const unsigned char *hc_from = (const unsigned char *)hc_value;
    unsigned char *hc_each = (unsigned char *)hc_to;
    if (hc_stride == 8 * hc_bytes) HC_COPY(hc_to, hc_value, hc_lanes * hc_bytes);
    else for (int hc_i = 0; hc_i < hc_lanes; hc_i++) {
        if (hc_stride == 4) hc_each[hc_i] = hc_from[hc_i / 2] >> hc_i % 2 * 4 & 15;
        else HC_COPY(hc_each + hc_i * hc_bytes, hc_from + hc_i * hc_stride / 8, hc_bytes);
    }
}

HC_FUNCTION void hc_unpack_truths(const void *hc_value, int hc_stride, unsigned char *hc_to, int hc_lanes) {
    const unsigned char *hc_from = (const unsigned char *)hc_value;
    for (int hc_i = 0; hc_i < hc_lanes; hc_i++) {
        unsigned char hc_any = hc_stride == 1 && (hc_from[hc_i / 8] >> hc_i % 8 & 1);
        for (int hc_k = 0; hc_k < hc_stride / 8; hc_k++) hc_any |= hc_from[hc_i * hc_stride / 8 + hc_k];
        hc_to[hc_i] = hc_any != 0;
    }
}
