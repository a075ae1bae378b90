// The C runtime. All memory belongs to the caller's arena, so no path can leak.

import type { Runtime } from "../../codegen/backend.ts";
import { MAX_OUTPUT_BYTES, MIXED_PACKING, TOO_LARGE, TRUNCATED } from "../../ir/stream.ts";
import { commonRuntime } from "./common-runtime.ts";

/** These are the same in every generated file, so that a program may include several. */
export const PUBLIC_TYPES = `
#ifndef KILN_TYPES
#define KILN_TYPES

#ifdef __GNUC__
#define KILN_COLD __attribute__((cold, unused))
#else
#define KILN_COLD
#endif

/* A view of bytes that something else owns: the input, the arena, or the caller. */
typedef struct {
    const uint8_t *items;
    size_t length;
} kiln_bytes;

#define KILN_BYTES(text) ((kiln_bytes){(const uint8_t *)(text), sizeof(text) - 1})

typedef struct {
    char field[128];
    const char *message;
    size_t offset;
} kiln_error;

typedef struct kiln_block {
    struct kiln_block *next, **link;
} kiln_block;

/* Owns what decoding and encoding allocate. Start it as {0}, and do not move it. */
typedef struct {
    kiln_block *blocks;
    uint8_t *spare;
    size_t spare_size;
} kiln_arena;

KILN_COLD static inline void kiln_arena_free(kiln_arena *arena) {
    for (kiln_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (kiln_arena){0};
}

/* One decode or encode in progress. */
typedef struct {
    const uint8_t *data;
    uint8_t *output;
    size_t size, capacity, position, start, end, depth, idle, retries, largest;
    uint8_t bit;
    bool lsb, bounded, exhausted;
    kiln_arena *arena;
    kiln_error *error;
} kiln_stream;

#endif
`;

export const RUNTIME: Runtime = {
  kiln_fail: `KILN_COLD static bool kiln_fail(kiln_stream *io, const char *field, const char *message, size_t back) {
    if (!io->error) return false;
    size_t length = strlen(field);
    if (length >= sizeof io->error->field) length = sizeof io->error->field - 1;
    memcpy(io->error->field, field, length);
    io->error->field[length] = '\\0';
    io->error->message = message;
    io->error->offset = (size_t)(((uint64_t)io->position * 8 + io->bit - back) / 8);
    return false;
}`,

  kiln_resize: `/* Pieces up to 1 KiB are cut from shared blocks. A larger one has a block that can grow. */
static void *kiln_resize(kiln_stream *io, void *old, size_t old_size, size_t size) {
    kiln_arena *arena = io->arena;
    const bool is_small = size <= 1024, had_block = old_size > 1024;
    const size_t rounded = (size + 15) & ~(size_t)15;
    uint8_t *piece = arena ? arena->spare : NULL;
    if (!piece || !is_small || rounded > arena->spare_size) {
        const size_t room = is_small ? 16384 : size;
        kiln_block *block = NULL;
        if (arena && size < SIZE_MAX / 2) {
            block = realloc(had_block ? (kiln_block *)old - 1 : NULL, sizeof *block + room);
        }
        if (!block) {
            io->exhausted = true;
            kiln_fail(io, "", "out of memory", 0);
            return NULL;
        }
        if (!had_block) *block = (kiln_block){arena->blocks, &arena->blocks};
        *block->link = block;
        if (block->next) block->next->link = &block->next;
        piece = (uint8_t *)(block + 1);
        if (is_small) arena->spare_size = room;
    }
    if (is_small) {
        arena->spare = piece + rounded;
        arena->spare_size -= rounded;
    }
    if (old_size > 0 && !had_block) memcpy(piece, old, old_size);
    return piece;
}`,

  kiln_grow: `/* A list that the caller made has no capacity, and is copied rather than resized. */
static void *kiln_grow(kiln_stream *io, void *items, size_t length, size_t *capacity, size_t each) {
    const size_t wanted = length < 2 ? 4 : length * 2;
    const size_t size = wanted > SIZE_MAX / each ? SIZE_MAX : wanted * each;
    void *grown = kiln_resize(io, items, *capacity * each, size);
    if (!grown) return NULL;
    if (*capacity == 0 && length > 0) memcpy(grown, items, length * each);
    *capacity = wanted;
    return grown;
}`,

  kiln_truncated: `/* Names the first field that is cut short, given a run such as "Format.a:16 b:8". */
KILN_COLD static bool kiln_truncated(kiln_stream *io, const char *run) {
    kiln_fail(io, run, "${TRUNCATED}", 0);
    const char *dot = strchr(run, '.'), *name = dot ? dot + 1 : run, *colon = strchr(run, ':');
    if (!io->error || !colon) return false;
    const size_t prefix = (size_t)(name - run), room = sizeof io->error->field - 1;
    size_t bits = 0;
    for (char *rest; ; name = rest + 1, colon = strchr(name, ':')) {
        const size_t width = strtoul(colon + 1, &rest, 10);
        if (bits + width > (io->end - io->position) * 8) break;
        bits += width;
    }
    io->error->offset += bits / 8;
    if (prefix + (size_t)(colon - name) > room) return false;
    memcpy(io->error->field + prefix, name, (size_t)(colon - name));
    io->error->field[prefix + (size_t)(colon - name)] = '\\0';
    return false;
}`,

  kiln_take: `static inline bool kiln_take(kiln_stream *io, size_t count, const char *run, size_t *at) {
    *at = io->position;
    if (count > io->end - io->position) {
        kiln_truncated(io, run);
        return false;
    }
    io->position += count;
    return true;
}`,

  kiln_reserve: `static inline bool kiln_reserve(kiln_stream *io, size_t count, const char *field, size_t *at) {
    *at = io->position;
    if (count > ${MAX_OUTPUT_BYTES} - *at) return kiln_fail(io, field, "${TOO_LARGE}", 0);
    const size_t end = *at + count;
    if (end > io->capacity) {
        const size_t capacity = end < 32 ? 64 : end + end / 2;
        uint8_t *grown = kiln_resize(io, io->output, io->capacity, capacity);
        if (!grown) return false;
        memset(grown + io->capacity, 0, capacity - io->capacity);
        io->data = io->output = grown;
        io->capacity = capacity;
    }
    if (end > io->size) io->size = end;
    io->position = end;
    return true;
}`,

  ...commonRuntime({
    prefix: "kiln_",
    inline: "static inline",
    stream: "kiln_stream *io",
    arrow: "->",
    output: "io->output",
  }),

  kiln_read_bits: `static bool kiln_read_bits(kiln_stream *io, unsigned count, bool lsb, const char *field, uint32_t *out) {
    *out = 0;
    if (count > kiln_bits_left(io)) return kiln_fail(io, field, "${TRUNCATED}", 0);
    if (io->bit > 0 && io->lsb != lsb) return kiln_fail(io, field, "${MIXED_PACKING}", 0);
    const unsigned end = io->bit + count, size = (end + 7) / 8;
    uint64_t word = 0;
    for (unsigned i = 0; i < size; i++) word = word << 8 | io->data[io->position + (lsb ? size - 1 - i : i)];
    *out = (uint32_t)(word >> (lsb ? io->bit : size * 8 - end) & (((uint64_t)1 << count) - 1));
    io->position += end / 8;
    io->bit = end % 8;
    io->lsb = lsb;
    return true;
}`,

  kiln_write_bits: `static bool kiln_write_bits(kiln_stream *io, uint32_t value, unsigned count, bool lsb, const char *field) {
    if (io->bit > 0 && io->lsb != lsb) return kiln_fail(io, field, "${MIXED_PACKING}", 0);
    const unsigned end = io->bit + count, size = (end + 7) / 8, shift = lsb ? io->bit : size * 8 - end;
    size_t at;
    if (!kiln_reserve(io, size, field, &at)) return false;
    uint64_t word = (uint64_t)value << shift, mask = (((uint64_t)1 << count) - 1) << shift;
    for (unsigned i = 0; i < size; i++, word >>= 8, mask >>= 8) {
        uint8_t *byte = &io->output[at + (lsb ? i : size - 1 - i)];
        *byte = (uint8_t)((*byte & ~mask) | word);
    }
    io->position = at + end / 8;
    io->bit = end % 8;
    io->lsb = lsb;
    return true;
}`,

  kiln_write_bytes: `static inline bool kiln_write_bytes(kiln_stream *io, kiln_bytes bytes, const char *field) {
    size_t at;
    if (!kiln_reserve(io, bytes.length, field, &at)) return false;
    if (bytes.length > 0) memcpy(io->output + at, bytes.items, bytes.length);
    return true;
}`,

  kiln_view: `static inline kiln_bytes kiln_view(const kiln_stream *io, size_t at, size_t length) {
    return (kiln_bytes){io->data + at, length};
}`,

  kiln_whole_input: `static inline kiln_bytes kiln_whole_input(const kiln_stream *io) {
    return (kiln_bytes){io->data, io->size};
}`,

  kiln_set_input: `static inline void kiln_set_input(kiln_stream *io, kiln_bytes bytes) {
    io->data = bytes.items ? bytes.items : (const uint8_t *)"";
    io->size = bytes.length;
}`,

  kiln_reader: `static inline kiln_stream kiln_reader(kiln_bytes input, kiln_arena *arena, kiln_error *error) {
    kiln_stream io = {.end = input.length, .arena = arena, .error = error};
    kiln_set_input(&io, input);
    return io;
}`,

  kiln_same_bytes: `static inline bool kiln_same_bytes(kiln_bytes a, kiln_bytes b) {
    return a.length == b.length && (a.length == 0 || memcmp(a.items, b.items, a.length) == 0);
}`,

  kiln_find_bytes: `static size_t kiln_find_bytes(kiln_bytes all, kiln_bytes part) {
    if (part.length == 0) return 0;
    for (size_t at = 0; at + part.length <= all.length; at++) {
        if (all.items[at] == part.items[0] && memcmp(all.items + at, part.items, part.length) == 0) return at;
    }
    return all.length;
}`,

  kiln_duplicate: `static void *kiln_duplicate(kiln_stream *io, const void *source, size_t size) {
    void *copy = kiln_resize(io, NULL, 0, size);
    return copy && size > 0 ? memcpy(copy, source, size) : copy;
}`,

  kiln_read_all: `static bool kiln_read_all(FILE *file, kiln_arena *arena, kiln_bytes *all) {
    kiln_stream io = {.arena = arena};
    size_t at, count;
    do {
        if (!kiln_reserve(&io, 65536, "", &at)) return false;
        count = fread(io.output + at, 1, 65536, file);
        io.position = at + count;
    } while (count > 0);
    *all = (kiln_bytes){io.output, io.position};
    return !ferror(file);
}`,
};
