// The Python runtime.

import type { Runtime } from "../../codegen/backend.ts";
import { MAX_OUTPUT_BYTES, MIXED_PACKING, TOO_LARGE, TRUNCATED } from "../../ir/stream.ts";
import { eachWord } from "../spelling.ts";

const printer = (name: string, parameter: string, bytes: string): Runtime => ({
  [`_${name}`]: `def _${name}(${parameter}) -> int:\n    sys.stdout.buffer.write(${bytes})\n    return 0`,
});

/** A NaN goes through integers, as converting it to another width would change its bits. */
function float(bits: number, code: string, fraction: number): Runtime {
  const [infinity, payload] = [
    ((1n << BigInt(bits - 1 - fraction)) - 1n) << BigInt(fraction),
    (1n << BigInt(fraction)) - 1n,
  ].map((n) => `0x${n.toString(16)}`);
  return {
    [`_to_float${bits}`]: `def _to_float${bits}(bits: int) -> float:
    if bits & ${infinity} == ${infinity}:
        return _to_float64(bits >> ${bits - 1} << 63 | 0x7ff << 52 | (bits & ${payload}) << ${52 - fraction})
    return float(struct.unpack(">${code}", bits.to_bytes(${bits / 8}, "big"))[0])`,
    [`_from_float${bits}`]: `def _from_float${bits}(value: float) -> int:
    wide = _from_float64(value)
    if value != value:
        return wide >> 63 << ${bits - 1} | ${infinity} | (wide >> ${52 - fraction} & ${payload} or 1 << ${fraction - 1})
    try:
        return int.from_bytes(struct.pack(">${code}", value), "big")
    except OverflowError:
        return wide >> 63 << ${bits - 1} | ${infinity}`,
  };
}

const PARTS: Runtime = {
  CodecError: `class CodecError(ValueError):
    def __init__(self, field: str, message: str, offset: int) -> None:
        super().__init__(f"{field}: {message} (at byte {offset})")
        self.field = field
        self.offset = offset`,

  Stream: `@dataclasses.dataclass(slots=True)
class Stream:
    """One decode or encode in progress."""

    data: bytes | bytearray = b""
    end: int = 0
    position: int = 0
    bit: int = 0
    lsb: bool = False
    start: int = 0
    bounded: bool = False
    depth: int = 0
    idle: int = 0
    retries: int = 0
    largest: int = 0`,

  _OpenEnum: `class _OpenEnum(enum.IntEnum):
    """It may also hold a number that is not listed."""

    @classmethod
    def _missing_(cls, value: object) -> _OpenEnum | None:
        if not isinstance(value, int):
            return None
        member = int.__new__(cls, value)
        member._name_ = str(value)
        member._value_ = value
        return member`,

  _bit_offset: "def _bit_offset(io: Stream) -> int:\n    return io.position * 8 + io.bit",
  _bits_left:
    "def _bits_left(io: Stream) -> int:\n    return max((io.end - io.position) * 8 - io.bit, 0)",
  _failure:
    "def _failure(io: Stream, field: str, message: str, back: int = 0) -> CodecError:\n    return CodecError(field, message, (_bit_offset(io) - back) // 8)",

  _truncated: `def _truncated(io: Stream, run: str) -> CodecError:
    """Names the first field that is cut short, given a run such as 'Format.a:16 b:8'."""
    prefix = run[: run.find(".") + 1]
    bits = 0
    for field in run[len(prefix) :].split(" "):
        name, _, width = field.partition(":")
        if not width or bits + int(width) > _bits_left(io):
            break
        bits += int(width)
    return _failure(io, prefix + name, "${TRUNCATED}", -bits)`,

  _take: `def _take(io: Stream, count: int, run: str) -> int:
    at = io.position
    if count > io.end - at:
        raise _truncated(io, run)
    io.position = at + count
    return at`,

  _reserve: `def _reserve(io: Stream, count: int, field: str) -> int:
    at = io.position
    if at + count > ${MAX_OUTPUT_BYTES}:
        raise _failure(io, field, "${TOO_LARGE}")
    io.position = at + count
    if io.position > len(io.data):
        io.data += bytes(io.position - len(io.data))
    return at`,

  ...eachWord((suffix, bits, little) => {
    const [order, slice] = [little ? '"little"' : '"big"', `io.data[at : at + ${bits / 8}]`];
    return {
      [`_load${suffix}`]: `def _load${suffix}(io: Stream, at: int) -> int:\n    return ${bits === 8 ? "io.data[at]" : `int.from_bytes(${slice}, ${order})`}`,
      [`_store${suffix}`]: `def _store${suffix}(io: Stream, at: int, value: int) -> None:\n    ${slice} = value.to_bytes(${bits / 8}, ${order})`,
    };
  }),

  _read_bits: `def _read_bits(io: Stream, count: int, lsb: bool, field: str) -> int:
    if count > _bits_left(io):
        raise _failure(io, field, "${TRUNCATED}")
    if io.bit > 0 and io.lsb != lsb:
        raise _failure(io, field, "${MIXED_PACKING}")
    end = io.bit + count
    word = int.from_bytes(io.data[io.position : io.position + (end + 7) // 8], "little" if lsb else "big")
    word >>= io.bit if lsb else -end % 8
    io.position, io.bit, io.lsb = io.position + end // 8, end % 8, lsb
    return word & (1 << count) - 1`,

  _write_bits: `def _write_bits(io: Stream, value: int, count: int, lsb: bool, field: str) -> None:
    if io.bit > 0 and io.lsb != lsb:
        raise _failure(io, field, "${MIXED_PACKING}")
    end = io.bit + count
    size, shift = (end + 7) // 8, io.bit if lsb else -end % 8
    at = _reserve(io, size, field)
    word = int.from_bytes(io.data[at : at + size], "little" if lsb else "big")
    word = word & ~((1 << count) - 1 << shift) | value << shift
    io.data[at : at + size] = word.to_bytes(size, "little" if lsb else "big")
    io.position, io.bit, io.lsb = at + end // 8, end % 8, lsb`,

  _write_bytes:
    "def _write_bytes(io: Stream, data: bytes, field: str) -> None:\n    at = _reserve(io, len(data), field)\n    io.data[at : io.position] = data",
  _view:
    "def _view(io: Stream, at: int, length: int) -> bytes:\n    return bytes(io.data[at : at + length])",
  _whole_input: "def _whole_input(io: Stream) -> bytes:\n    return bytes(io.data)",
  _set_input: "def _set_input(io: Stream, data: bytes) -> None:\n    io.data = data",
  _find:
    "def _find(data: bytes | bytearray, part: bytes, start: int, end: int) -> int:\n    at = data.find(part, start, end)\n    return (end if at < 0 else at) - start",

  _clone: `def _clone(value):
    """A deep copy, which needs less stack than that of the library."""
    if isinstance(value, list):
        return [*map(_clone, value)]
    if dataclasses.is_dataclass(value):
        return type(value)(*map(_clone, [getattr(value, name) for name in value.__slots__]))
    return value`,

  _assign: `def _assign(target, source) -> None:
    for name in target.__slots__:
        setattr(target, name, getattr(source, name))`,

  _signed:
    "def _signed(value: int, bits: int = 64) -> int:\n    half = 1 << bits - 1\n    return value if -half <= value < half else (value + half) % (2 * half) - half",
  _divide:
    'def _divide(a: int, b: int) -> int:\n    """Truncates toward zero."""\n    return a // b if (a < 0) == (b < 0) else -(-a // b)',
  _modulo: "def _modulo(a: int, b: int) -> int:\n    return a - b * _divide(a, b)",
  _ratio:
    "def _ratio(a: float, b: float) -> float:\n    return a / b if b != 0 else a * math.copysign(math.inf, b)",

  _to_float64:
    'def _to_float64(bits: int) -> float:\n    return float(struct.unpack(">d", bits.to_bytes(8, "big"))[0])',
  _from_float64:
    'def _from_float64(value: float) -> int:\n    return int.from_bytes(struct.pack(">d", value), "big")',
  ...float(32, "f", 23),
  ...float(16, "e", 10),

  ...printer("printd", "x: int", 'b"%d" % x'),
  ...printer("printdln", "x: int", 'b"%d\\n" % x'),
  ...printer("printdclean", "x: int", 'b"%3d" % x'),
  ...printer("println", "", 'b"\\n"'),
  ...printer("putchard", "c: int", "bytes([c & 0xff])"),
  ...printer("prints", "text: str", "text.encode()"),
  ...printer("printfloat", "x: float", 'b"%f" % x'),
  _getchard:
    "def _getchard() -> int:\n    byte = sys.stdin.buffer.read(1)\n    return byte[0] if byte else -1",
  _readd: `def _readd() -> int:
    while sys.stdin.buffer.peek(1)[:1].isspace():
        _getchard()
    negative = sys.stdin.buffer.peek(1)[:1] == b"-" and _getchard()
    total = 0
    while sys.stdin.buffer.peek(1)[:1].isdigit():
        total = _signed(total * 10 + _getchard() - 48)
    return _signed(-total if negative else total)`,
  _sqrt: "def _sqrt(x: float) -> float:\n    return math.sqrt(x) if x >= 0 else math.nan",
  _f64: "def _f64(n: int) -> float:\n    return float(n)",
  _i64: "def _i64(x: float) -> int:\n    return 0 if x != x else int(max(-(2**63), min(x, 2**63 - 1)))",
  _trap:
    "def _trap(message: str) -> None:\n    sys.stdout.buffer.flush()\n    print(message, file=sys.stderr)\n    sys.exit(70)",
};

export const MODULES = ["dataclasses", "enum", "math", "struct", "sys"];

/** Two blank lines part the definitions of a module. */
export const RUNTIME: Runtime = {
  ...Object.fromEntries(MODULES.map((name) => [name, `import ${name}`])),
  ...Object.fromEntries(Object.entries(PARTS).map(([name, text]) => [name, `\n${text}`])),
};
