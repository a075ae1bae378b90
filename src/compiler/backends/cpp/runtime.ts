// The C++ runtime. A failure is an exception, and every value frees itself.

import type { Runtime } from "../../codegen/backend.ts";
import { MAX_OUTPUT_BYTES, MIXED_PACKING, TOO_LARGE, TRUNCATED } from "../../ir/stream.ts";
import { commonRuntime } from "../c/common-runtime.ts";

/** These are the same in every generated file, so that a program may include several. */
export const PUBLIC_TYPES = `
#ifndef KILN_CPP_TYPES
#define KILN_CPP_TYPES
namespace kiln {

struct Error : std::runtime_error {
    std::string field;
    size_t offset;

    Error(std::string name, const std::string &message, size_t at)
        : std::runtime_error(name + ": " + message + " (at byte " + std::to_string(at) + ")"),
          field(std::move(name)), offset(at) {}
};

/// Bytes that never change: a view of memory that outlives it, such as the input, or its own vector.
class Bytes : public std::span<const uint8_t> {
    std::shared_ptr<const std::vector<uint8_t>> owner;

public:
    Bytes() = default;
    Bytes(const uint8_t *first, size_t count) : span(first, count) {}
    Bytes(std::vector<uint8_t> bytes) : owner(std::make_shared<const std::vector<uint8_t>>(std::move(bytes))) {
        span::operator=(*owner);
    }
    template <size_t N> Bytes(const char (&text)[N]) : span(reinterpret_cast<const uint8_t *>(text), N - 1) {}

    /// A part of these bytes, which keeps them alive if they are owned.
    Bytes slice(const uint8_t *first, size_t count) const {
        Bytes part(first, count);
        part.owner = owner;
        return part;
    }
};

/// Holds a value of a recursive type, or nothing. A copy is deep.
template <class T> struct Box : std::unique_ptr<T> {
    Box() = default;
    Box(T value) : std::unique_ptr<T>(new T(std::move(value))) {}
    Box(const Box &other) : std::unique_ptr<T>(other ? new T(*other) : nullptr) {}
    Box(Box &&) = default;
    Box &operator=(Box other) {
        this->swap(other);
        return *this;
    }
};

/// One decode or encode in progress.
struct Stream {
    const uint8_t *data = nullptr;
    std::vector<uint8_t> output;
    Bytes input;
    size_t position = 0, start = 0, end = 0, depth = 0, idle = 0, retries = 0, largest = 0;
    uint8_t bit = 0;
    bool lsb = false, bounded = false;
};

} // namespace kiln
#endif
`;

export const RUNTIME: Runtime = {
  ...commonRuntime({
    prefix: "",
    inline: "inline",
    stream: "kiln::Stream &io",
    arrow: ".",
    output: "io.output.data()",
  }),

  fail: `[[noreturn]] inline void fail(const kiln::Stream &io, const char *field, const char *message, size_t back = 0) {
    throw kiln::Error(field, message, static_cast<size_t>((bit_offset(io) - back) / 8));
}`,

  truncated: `/// Names the first field that is cut short, given a run such as "Format.a:16 b:8".
[[noreturn]] inline void truncated(const kiln::Stream &io, const std::string &run) {
    const size_t prefix = run.find('.') + 1;
    size_t bits = 0, name = prefix, colon = run.find(':');
    for (; colon != run.npos; name = run.find(' ', colon) + 1, colon = run.find(':', name)) {
        const size_t width = std::stoul(run.substr(colon + 1));
        if (bits + width > bits_left(io)) break;
        bits += width;
    }
    throw kiln::Error(run.substr(0, prefix) + run.substr(name, colon - name), "${TRUNCATED}", io.position + bits / 8);
}`,

  take: `inline size_t take(kiln::Stream &io, size_t count, const char *run) {
    if (count > io.end - io.position) truncated(io, run);
    return std::exchange(io.position, io.position + count);
}`,

  reserve: `inline size_t reserve(kiln::Stream &io, size_t count, const char *field) {
    if (count > ${MAX_OUTPUT_BYTES} - io.position) fail(io, field, "${TOO_LARGE}");
    if (io.position + count > io.output.size()) io.output.resize(io.position + count);
    io.data = io.output.data();
    return std::exchange(io.position, io.position + count);
}`,

  read_bits: `inline uint32_t read_bits(kiln::Stream &io, unsigned count, bool lsb, const char *field) {
    if (count > bits_left(io)) fail(io, field, "${TRUNCATED}");
    if (io.bit > 0 && io.lsb != lsb) fail(io, field, "${MIXED_PACKING}");
    const unsigned end = io.bit + count, size = (end + 7) / 8, shift = lsb ? io.bit : size * 8 - end;
    uint64_t word = 0;
    for (unsigned i = 0; i < size; i++) word = word << 8 | io.data[io.position + (lsb ? size - 1 - i : i)];
    io.position += end / 8;
    io.bit = end % 8;
    io.lsb = lsb;
    return static_cast<uint32_t>(word >> shift & ((uint64_t{1} << count) - 1));
}`,

  write_bits: `inline void write_bits(kiln::Stream &io, uint32_t value, unsigned count, bool lsb, const char *field) {
    if (io.bit > 0 && io.lsb != lsb) fail(io, field, "${MIXED_PACKING}");
    const unsigned end = io.bit + count, size = (end + 7) / 8, shift = lsb ? io.bit : size * 8 - end;
    const size_t at = reserve(io, size, field);
    uint64_t word = uint64_t{value} << shift, mask = ((uint64_t{1} << count) - 1) << shift;
    for (unsigned i = 0; i < size; i++, word >>= 8, mask >>= 8) {
        uint8_t &byte = io.output[at + (lsb ? i : size - 1 - i)];
        byte = static_cast<uint8_t>((byte & ~mask) | word);
    }
    io.position = at + end / 8;
    io.bit = end % 8;
    io.lsb = lsb;
}`,

  write_bytes: `inline void write_bytes(kiln::Stream &io, const kiln::Bytes &bytes, const char *field) {
    const size_t at = reserve(io, bytes.size(), field);
    if (!bytes.empty()) memcpy(io.output.data() + at, bytes.data(), bytes.size());
}`,

  view: `inline kiln::Bytes view(const kiln::Stream &io, size_t at, size_t length) {
    return io.input.slice(io.data + at, length);
}`,

  whole_input: "inline kiln::Bytes whole_input(const kiln::Stream &io) {\n    return io.input;\n}",

  set_input: `inline void set_input(kiln::Stream &io, const kiln::Bytes &bytes) {
    io.input = bytes;
    io.data = bytes.data();
}`,

  reader: `inline kiln::Stream reader(std::span<const uint8_t> input) {
    kiln::Stream io;
    set_input(io, {input.data(), input.size()});
    io.end = input.size();
    return io;
}`,

  same_bytes: `inline bool same_bytes(const kiln::Bytes &a, const kiln::Bytes &b) {
    return a.size() == b.size() && (a.empty() || memcmp(a.data(), b.data(), a.size()) == 0);
}`,

  find_bytes: `inline size_t find_bytes(const kiln::Bytes &all, const kiln::Bytes &part) {
    for (size_t at = 0; at + part.size() <= all.size(); at++) {
        if (same_bytes({all.data() + at, part.size()}, part)) return at;
    }
    return all.size();
}`,

  to_bytes:
    "inline kiln::Bytes to_bytes(const std::vector<uint8_t> &bytes) {\n    return bytes;\n}",

  zeros: `template <size_t N> kiln::Bytes zeros() {
    static uint8_t bytes[N];
    return {bytes, N};
}`,

  filled: `template <size_t N, class T> std::array<T, N> filled(const T &item) {
    std::array<T, N> items;
    items.fill(item);
    return items;
}`,
};
