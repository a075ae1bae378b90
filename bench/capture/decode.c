// decode kiln|hand CAPTURE
//
// Prints the best time of a few whole decodes, and a sum of fields. The baseline checks bounds
// once for a packet's headers, fills the same structs in place, and copies no bytes.

#include <stdio.h>
#include <time.h>

#include "capture.c"

static inline uint16_t be16(const uint8_t *p) { return (uint16_t)(p[0] << 8 | p[1]); }
static inline uint32_t be32(const uint8_t *p) { return (uint32_t)be16(p) << 16 | be16(p + 2); }
static inline uint16_t le16(const uint8_t *p) { return (uint16_t)(p[1] << 8 | p[0]); }
static inline uint32_t le32(const uint8_t *p) { return (uint32_t)le16(p + 2) << 16 | le16(p); }

static bool by_hand(Capture *capture, const uint8_t *p, const uint8_t *end) {
    if (end - p < 24) return false;
    *capture = (Capture){le32(p), le16(p + 4), le16(p + 6), le32(p + 8), le32(p + 12), le32(p + 16), le32(p + 20), {0}};
    Packet_list list = {0};
    for (p += 24; end - p >= 58;) {
        const uint16_t length = be16(p + 54);
        if (length < 8 || length - 8 > end - p - 58) break;
        if (list.length == list.capacity) {
            list.capacity = list.capacity ? list.capacity * 2 : 64;
            Packet *grown = realloc(list.items, list.capacity * sizeof *grown);
            if (!grown) break;
            list.items = grown;
        }
        list.items[list.length++] = (Packet){
            le32(p), le32(p + 4), le32(p + 8), le32(p + 12),
            {{p + 16, 6}, {p + 22, 6}, be16(p + 28)},
            {p[30] >> 4, p[30] & 15, p[31], be16(p + 32), be16(p + 34), p[36] >> 5, be16(p + 36) & 0x1fff,
             p[38], p[39], be16(p + 40), be32(p + 42), be32(p + 46)},
            {be16(p + 50), be16(p + 52), length, be16(p + 56), {p + 58, length - 8u}},
        };
        p += 50 + length;
    }
    capture->packets = list;
    return p == end;
}

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * 1e3 + time.tv_nsec / 1e6;
}

int main(int count, char **args) {
    FILE *file = count == 3 ? fopen(args[2], "rb") : NULL;
    uint8_t *bytes = malloc(1 << 28);
    if (!file || !bytes) return 2;
    const size_t size = fread(bytes, 1, 1 << 28, file);
    const bool is_kiln = strcmp(args[1], "kiln") == 0;
    double best = 1e9;
    uint64_t sum = 0;
    for (int round = 0; round < 5; round++) {
        Capture capture;
        kiln_arena arena = {0};
        const double start = now();
        if (!(is_kiln ? Capture_decode(&capture, (kiln_bytes){bytes, size}, &arena, NULL) : by_hand(&capture, bytes, bytes + size))) return 1;
        const double ms = now() - start;
        if (ms < best) best = ms;
        for (const Packet *p = capture.packets.items; p < capture.packets.items + capture.packets.length; p++) {
            sum += p->micros + p->ethernet.source.items[5] + p->ip.fragment + (uint64_t)p->ip.source + p->udp.payload.length;
        }
        if (is_kiln) kiln_arena_free(&arena);
        else free(capture.packets.items);
    }
    printf("%f %llu\n", best, (unsigned long long)sum);
}
