/* Running array code on the host: on listed cases, on consecutive ones, and on laid-out calls.
 * The first two pad each call to whole vectors and align it, so that they never judge a tail. */
typedef struct {
    void (*run)(uint64_t, void *const *, void *, int);
    int arity, sizes[4]; /* of the operands in sort order, and last of the result */
    int width, chunk, holds, lane_bits;
} hc_array;

enum { HC_SLACK = 1 << 16, HC_ROOM = 8 * 2048 + 1024 }; /* staggered, so that the rooms do not alias in the cache */
static unsigned char hc_memory[2 * HC_SLACK + 4 * HC_ROOM] __attribute__((aligned(256)));
#define HC_ROOM_OF(k) (hc_memory + HC_SLACK + (k) * HC_ROOM)

/* `hc_i` counts the cases. Whole blocks of 64 let compilers vectorise; the rooms are wide enough. */
#define HC_FILL_AS(type, k, count, value) \
    for (uint32_t hc_block = 0; hc_block < (count); hc_block += 64) \
        _Pragma("GCC unroll 16") for (uint32_t hc_j = 0; hc_j < 64; hc_j++) { \
            const uint32_t hc_i = hc_block + hc_j; \
            ((type *)HC_ROOM_OF(k) + hc_block)[hc_j] = (type)(value); \
        }
#define HC_FILL(code, k, count, value) \
    switch ((code)->sizes[k]) { \
    case 1: HC_FILL_AS(uint8_t, k, count, value) break; \
    case 2: HC_FILL_AS(uint16_t, k, count, value) break; \
    case 4: HC_FILL_AS(uint32_t, k, count, value) break; \
    default: HC_FILL_AS(uint64_t, k, count, value) \
    }

static uint32_t hc_padded(const hc_array *hc_code, uint32_t hc_count) {
    return (hc_count + hc_code->width - 1) / hc_code->width * hc_code->width;
}

/* Loops over these are faster than memset and memcpy, at the size of a room. */
typedef uint64_t hc_piece __attribute__((vector_size(32), may_alias, aligned(1)));
#define HC_POISON 0xa5a5a5a5a5a5a5a5ull /* or a result that is not written could look right */

static char *hc_run_chunk(const hc_array *hc_code, uint32_t hc_count, char *hc_results) {
    void *const hc_operands[] = {HC_ROOM_OF(0), HC_ROOM_OF(1), HC_ROOM_OF(2)};
    const size_t hc_size = (size_t)hc_count * hc_code->sizes[3];
    const size_t hc_pieces = hc_size / sizeof(hc_piece), hc_rest = hc_size % sizeof(hc_piece);
    const hc_piece hc_poison = {HC_POISON, HC_POISON, HC_POISON, HC_POISON};
    hc_piece *const hc_room = (hc_piece *)HC_ROOM_OF(3);
    _Pragma("GCC unroll 8") for (size_t hc_i = 0; hc_i <= hc_pieces; hc_i++) hc_room[hc_i] = hc_poison;
    hc_code->run(hc_padded(hc_code, hc_count), hc_operands, HC_ROOM_OF(3), hc_code->lane_bits);
    _Pragma("GCC unroll 8") for (size_t hc_i = 0; hc_i < hc_pieces; hc_i++) ((hc_piece *)hc_results)[hc_i] = hc_room[hc_i];
    HC_COPY(hc_results + hc_size - hc_rest, hc_room + hc_pieces, hc_rest);
    return hc_results + hc_size;
}

static void hc_drive_list(const hc_array *hc_code, uint64_t hc_total, const uint64_t *hc_cases, char *hc_results) {
    for (uint64_t hc_done = 0, hc_count; hc_done < hc_total; hc_done += hc_count) {
        const uint64_t *hc_next = hc_cases + hc_done;
        for (hc_count = 1; hc_count < (uint64_t)hc_code->chunk && hc_done + hc_count < hc_total; hc_count++)
            if (hc_code->holds && hc_next[hc_count] != hc_next[0]) break;
        for (int hc_k = 0; hc_k < hc_code->arity; hc_k++)
            HC_FILL(hc_code, hc_k, hc_padded(hc_code, hc_count), hc_next[hc_k * hc_total + (hc_i < hc_count ? hc_i : hc_count - 1)])
        hc_results = hc_run_chunk(hc_code, hc_count, hc_results);
    }
}

static void hc_drive_row(const hc_array *hc_code, uint32_t hc_major, uint32_t hc_first, uint32_t hc_total, char *hc_results) {
    while (hc_total) {
        const uint32_t hc_count = hc_total < (uint32_t)hc_code->chunk ? hc_total : hc_code->chunk;
        const uint32_t hc_whole = hc_padded(hc_code, hc_count), hc_last = hc_code->arity - 1;
        if (hc_last) HC_FILL(hc_code, hc_last - 1, hc_whole, hc_major)
        if (hc_last == 2) HC_FILL(hc_code, 0, hc_whole, hc_major >> 16)
        if (hc_whole == hc_count) HC_FILL(hc_code, hc_last, hc_whole, hc_first + hc_i)
        else HC_FILL(hc_code, hc_last, hc_whole, hc_first + (hc_i < hc_count ? hc_i : hc_count - 1))
        hc_results = hc_run_chunk(hc_code, hc_count, hc_results);
        hc_first += hc_count, hc_total -= hc_count;
    }
}

static void hc_drive_calls(const hc_array *hc_code, char *hc_buffer, const int64_t *hc_row, uint64_t hc_count, int hc_lane_bits) {
    for (; hc_count--; hc_row += 5) {
        void *const hc_operands[] = {hc_buffer + hc_row[1], hc_buffer + hc_row[2], hc_buffer + hc_row[3]};
        hc_code->run(hc_row[0], hc_operands, hc_buffer + hc_row[4], hc_lane_bits);
    }
}
