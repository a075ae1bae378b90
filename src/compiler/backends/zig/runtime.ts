// The Zig runtime. It lives in a struct called `rt`, so that it takes no name from the source.

import type { Runtime } from "../../codegen/backend.ts";
import { MAX_OUTPUT_BYTES, MIXED_PACKING, TOO_LARGE, TRUNCATED } from "../../ir/stream.ts";
import { eachWord } from "../spelling.ts";

export const PUBLIC_TYPES = `
pub const Error = error{ Invalid, OutOfMemory };

/// What \`error.Invalid\` was about.
pub const Failure = struct {
    /// With the name of its format, in two pieces.
    field: [2][]const u8 = .{ "", "" },
    message: []const u8 = "",
    offset: usize = 0,

    pub fn format(self: Failure, writer: *std.Io.Writer) std.Io.Writer.Error!void {
        try writer.print("{s}{s}: {s} (at byte {d})", .{ self.field[0], self.field[1], self.message, self.offset });
    }
};

/// One decode or encode in progress.
pub const Stream = struct {
    data: []const u8 = "",
    output: std.ArrayList(u8) = .empty,
    position: usize = 0,
    bit: u8 = 0,
    lsb: bool = false,
    start: usize = 0,
    end: usize = 0,
    bounded: bool = false,
    depth: usize = 0,
    idle: usize = 0,
    retries: usize = 0,
    largest: usize = 0,
    failure: ?*Failure = null,
};
`;

const printer = (name: string, type: string, body: string): Runtime => ({
  [name]: `fn ${name}(${type && `x: ${type}`}) i64 {\n    ${body} catch {};\n    return 0;\n}`,
});

const PARTS: Runtime = {
  bitOffset:
    "fn bitOffset(io: *const Stream) u52 {\n    return @as(u52, @intCast(io.position)) * 8 + io.bit;\n}",
  bitsLeft:
    "fn bitsLeft(io: *const Stream) u52 {\n    return @as(u52, @intCast(io.end -| io.position)) * 8 -| io.bit;\n}",

  fail: `fn fail(io: *Stream, field: []const u8, message: []const u8, back: u52) Error {
    const offset: usize = @intCast((rt.bitOffset(io) - back) / 8);
    if (io.failure) |failure| failure.* = .{ .field = .{ field, "" }, .message = message, .offset = offset };
    return error.Invalid;
}`,

  truncated: `/// Names the first field that is cut short, given a run such as "Format.a:16 b:8".
fn truncated(io: *Stream, run: []const u8) Error {
    @branchHint(.cold);
    const prefix = if (std.mem.indexOfScalar(u8, run, '.')) |dot| dot + 1 else 0;
    var parts = std.mem.tokenizeAny(u8, run[prefix..], ": ");
    var bits: usize = 0;
    const name = while (parts.next()) |field| {
        const width = std.fmt.parseInt(usize, parts.next() orelse "", 10) catch break field;
        if (bits + width > rt.bitsLeft(io)) break field;
        bits += width;
    } else "";
    if (io.failure) |failure| {
        failure.* = .{ .field = .{ run[0..prefix], name }, .message = "${TRUNCATED}", .offset = io.position + bits / 8 };
    }
    return error.Invalid;
}`,

  take: `fn take(io: *Stream, count: usize, run: []const u8) Error!usize {
    if (count > io.end - io.position) return rt.truncated(io, run);
    defer io.position += count;
    return io.position;
}`,

  reserve: `fn reserve(allocator: std.mem.Allocator, io: *Stream, count: usize, field: []const u8) Error!usize {
    if (count > ${MAX_OUTPUT_BYTES} - io.position) return rt.fail(io, field, "${TOO_LARGE}", 0);
    try io.output.appendNTimes(allocator, 0, io.position + count -| io.output.items.len);
    io.data = io.output.items;
    defer io.position += count;
    return io.position;
}`,

  ...eachWord((suffix, bits, little) => {
    const order = little ? ".little" : ".big";
    return {
      [`load${suffix}`]: `fn load${suffix}(io: *const Stream, at: usize) u${bits} {\n    return std.mem.readInt(u${bits}, io.data[at..][0..${bits / 8}], ${order});\n}`,
      [`store${suffix}`]: `fn store${suffix}(io: *Stream, at: usize, value: u${bits}) void {\n    std.mem.writeInt(u${bits}, io.output.items[at..][0..${bits / 8}], value, ${order});\n}`,
    };
  }),

  readBits: `fn readBits(io: *Stream, count: u8, lsb: bool, field: []const u8) Error!u32 {
    if (count > rt.bitsLeft(io)) return rt.fail(io, field, "${TRUNCATED}", 0);
    if (io.bit > 0 and io.lsb != lsb) return rt.fail(io, field, "${MIXED_PACKING}", 0);
    const end = io.bit + count;
    const size = (end + 7) / 8;
    const word = std.mem.readVarInt(u64, io.data[io.position..][0..size], if (lsb) .little else .big);
    const shifted = word >> @intCast(if (lsb) io.bit else size * 8 - end);
    io.position += end / 8;
    io.bit = end % 8;
    io.lsb = lsb;
    return @intCast(shifted & ((@as(u64, 1) << @intCast(count)) - 1));
}`,

  writeBits: `fn writeBits(allocator: std.mem.Allocator, io: *Stream, value: u32, count: u8, lsb: bool, field: []const u8) Error!void {
    if (io.bit > 0 and io.lsb != lsb) return rt.fail(io, field, "${MIXED_PACKING}", 0);
    const end = io.bit + count;
    const size = (end + 7) / 8;
    const at = try rt.reserve(allocator, io, size, field);
    const shift: u6 = @intCast(if (lsb) io.bit else size * 8 - end);
    var word = @as(u64, value) << shift;
    var mask = ((@as(u64, 1) << @intCast(count)) - 1) << shift;
    for (0..size) |i| {
        const byte = &io.output.items[at + if (lsb) i else size - 1 - i];
        byte.* = @truncate((byte.* & ~mask) | word);
        word >>= 8;
        mask >>= 8;
    }
    io.position = at + end / 8;
    io.bit = end % 8;
    io.lsb = lsb;
}`,

  writeBytes: `fn writeBytes(allocator: std.mem.Allocator, io: *Stream, bytes: []const u8, field: []const u8) Error!void {
    const at = try rt.reserve(allocator, io, bytes.len, field);
    @memcpy(io.output.items[at..][0..bytes.len], bytes);
}`,

  view: "fn view(io: *const Stream, at: usize, length: usize) []const u8 {\n    return io.data[at..][0..length];\n}",
  wholeInput: "fn wholeInput(io: *const Stream) []const u8 {\n    return io.data;\n}",
  setInput: "fn setInput(io: *Stream, bytes: []const u8) void {\n    io.data = bytes;\n}",
  sameBytes:
    "fn sameBytes(a: []const u8, b: []const u8) bool {\n    return std.mem.eql(u8, a, b);\n}",
  findBytes:
    "fn findBytes(all: []const u8, part: []const u8) usize {\n    return std.mem.indexOf(u8, all, part) orelse all.len;\n}",
  toBytes:
    "fn toBytes(allocator: std.mem.Allocator, list: std.ArrayList(u8)) Error![]const u8 {\n    return allocator.dupe(u8, list.items);\n}",

  ...Object.fromEntries(
    [16, 32, 64].flatMap((bits) => [
      [
        `toFloat${bits}`,
        `fn toFloat${bits}(bits: u${bits}) f${bits} {\n    return @bitCast(bits);\n}`,
      ],
      [
        `fromFloat${bits}`,
        `fn fromFloat${bits}(value: f${bits}) u${bits} {\n    return @bitCast(value);\n}`,
      ],
    ]),
  ),

  box: `fn box(allocator: std.mem.Allocator, value: anytype) Error!*@TypeOf(value) {
    const pointer = try allocator.create(@TypeOf(value));
    pointer.* = value;
    return pointer;
}`,

  clone: `/// A deep copy. Bytes never change, so they are shared.
fn clone(allocator: std.mem.Allocator, value: anytype) Error!@TypeOf(value) {
    var copy = value;
    switch (@typeInfo(@TypeOf(value))) {
        .@"struct" => |info| if (@hasDecl(@TypeOf(value), "initCapacity")) {
            copy = try value.clone(allocator);
            for (copy.items) |*item| item.* = try rt.clone(allocator, item.*);
        } else inline for (info.fields) |field| {
            @field(copy, field.name) = try rt.clone(allocator, @field(value, field.name));
        },
        .@"union" => switch (copy) {
            inline else => |*held| held.* = try rt.clone(allocator, held.*),
        },
        .array => for (&copy) |*item| {
            item.* = try rt.clone(allocator, item.*);
        },
        .optional => if (value) |held| {
            copy = try rt.box(allocator, try rt.clone(allocator, held.*));
        },
        else => {},
    }
    return copy;
}`,

  wrap: `/// Keeps the low bits.
fn wrap(comptime T: type, value: i128) T {
    const Bits = std.meta.Int(.unsigned, @bitSizeOf(T));
    return @bitCast(@as(Bits, @truncate(@as(u128, @bitCast(value)))));
}`,
  divide:
    "fn divide(a: i64, b: i64) i64 {\n    return if (b == -1) 0 -% a else @divTrunc(a, b);\n}",
  modulo: "fn modulo(a: i64, b: i64) i64 {\n    return if (b == -1) 0 else @rem(a, b);\n}",

  report: `fn report(err: Error, failure: Failure) Error!u8 {
    if (err != error.Invalid) return err;
    std.debug.print("error: {f}\\n", .{failure});
    return 1;
}`,

  out: "var out_buffer: [4096]u8 = undefined;\nvar out = std.fs.File.stdout().writerStreaming(&out_buffer);",
  in: "var in_buffer: [4096]u8 = undefined;\nvar in = std.fs.File.stdin().readerStreaming(&in_buffer);",
  ...printer("printd", "i64", 'rt.out.interface.print("{d}", .{x})'),
  ...printer("printdln", "i64", 'rt.out.interface.print("{d}\\n", .{x})'),
  ...printer(
    "printdclean",
    "i64",
    'var digits: [20]u8 = undefined;\n    rt.out.interface.print("{s:>3}", .{digits[0..std.fmt.printInt(&digits, x, 10, .lower, .{})]})',
  ),
  ...printer("println", "", "rt.out.interface.writeByte('\\n')"),
  ...printer("putchard", "i64", "rt.out.interface.writeByte(@intCast(x & 0xff))"),
  ...printer("prints", "[]const u8", "rt.out.interface.writeAll(x)"),
  printfloat: `/// Exact, and rounded half to even, as C's \`%f\` is.
fn printfloat(x: f64) i64 {
    if (x != x) return rt.prints("nan");
    if (std.math.signbit(x)) _ = rt.prints("-");
    if (std.math.isInf(x)) return rt.prints("inf");
    const parts = std.math.frexp(@abs(x));
    const exponent = parts.exponent - 53;
    var millionths = @as(u1152, @as(u64, @intFromFloat(std.math.ldexp(parts.significand, 53)))) * 1000000;
    if (exponent >= 0) millionths <<= @intCast(exponent) else {
        const shift: u11 = @intCast(-exponent);
        millionths = (millionths + (@as(u1152, 1) << (shift - 1)) - 1 + ((millionths >> shift) & 1)) >> shift;
    }
    rt.out.interface.print("{d}.{d:0>6}", .{ millionths / 1000000, @as(u32, @intCast(millionths % 1000000)) }) catch {};
    return 0;
}`,
  getchard: "fn getchard() i64 {\n    return rt.in.interface.takeByte() catch return -1;\n}",
  readd: `fn readd() i64 {
    const reader = &rt.in.interface;
    while (std.ascii.isWhitespace(reader.peekByte() catch 0)) reader.toss(1);
    const negative = (reader.peekByte() catch 0) == '-';
    if (negative) reader.toss(1);
    var sum: i64 = 0;
    while (std.ascii.isDigit(reader.peekByte() catch 0)) sum = sum *% 10 +% (rt.getchard() - '0');
    return if (negative) 0 -% sum else sum;
}`,
  sqrt: "fn sqrt(x: f64) f64 {\n    return @sqrt(x);\n}",
  toFloat: "fn toFloat(n: i64) f64 {\n    return @floatFromInt(n);\n}",
  toInteger:
    "fn toInteger(x: f64) i64 {\n    if (x != x) return 0;\n    return if (x >= 0x1p63) std.math.maxInt(i64) else @intFromFloat(@max(x, -0x1p63));\n}",
  trap: 'fn trap(message: []const u8) void {\n    rt.out.interface.flush() catch {};\n    std.debug.print("{s}\\n", .{message});\n    std.process.exit(70);\n}',
};

export const RUNTIME: Runtime = Object.fromEntries(
  Object.entries(PARTS).map(([name, text]) => [`rt.${name}`, text]),
);
