// MC's built-in functions, as LLVM IR. A module carries the ones that it uses, so its IR and its
// object need nothing but a C library. They are weak, so a harness may replace them, and they use
// stdio, so their input and output interleave with a harness's own.
//
// No built-in calls another: replacing one must not change the rest.

function printer(name: string, width: number, after = ""): string {
  return `define weak i64 @${name}(i64 %x) {
  call void @__kiln_print(i64 %x, i64 ${width})${after}
  ret i64 0
}`;
}

const LIBRARY = {
  putchar: "declare i32 @putchar(i32)",
  getchar: "declare i32 @getchar()",
  ungetc: "declare i32 @ungetc(i32, ptr)",
  printf: "declare i32 @printf(ptr, ...)",
  fputs: "declare i32 @fputs(ptr, ptr)",
  fflush: "declare i32 @fflush(ptr)",
  _Exit: "declare void @_Exit(i32)",
  stdin: "@stdin = external global ptr",
  stderr: "@stderr = external global ptr",
};

const PARTS = new Map(
  Object.entries({
    printd: printer("printd", 1),
    printdclean: printer("printdclean", 3),
    printdln: printer("printdln", 1, "\n  call i32 @putchar(i32 10)"),

    println: `define weak i64 @println() {
  call i32 @putchar(i32 10)
  ret i64 0
}`,

    putchard: `define weak i64 @putchard(i64 %c) {
  %byte = trunc i64 %c to i32
  call i32 @putchar(i32 %byte)
  ret i64 0
}`,

    prints: `define weak i64 @prints(ptr %text, i64 %length) {
entry:
  br label %test
test:
  %at = phi i64 [ 0, %entry ], [ %next, %put ]
  %more = icmp ult i64 %at, %length
  br i1 %more, label %put, label %done
put:
  %address = getelementptr i8, ptr %text, i64 %at
  %byte = load i8, ptr %address
  %c = zext i8 %byte to i32
  call i32 @putchar(i32 %c)
  %next = add i64 %at, 1
  br label %test
done:
  ret i64 0
}`,

    printfloat: `@.float = private constant [3 x i8] c"%f\\00"
@.nan = private constant [4 x i8] c"nan\\00"
define weak i64 @printfloat(double %x) {
  %isnan = fcmp uno double %x, %x
  %format = select i1 %isnan, ptr @.nan, ptr @.float
  call i32 (ptr, ...) @printf(ptr %format, double %x)
  ret i64 0
}`,

    getchard: `define weak i64 @getchard() {
  %c = call i32 @getchar()
  %wide = sext i32 %c to i64
  ret i64 %wide
}`,

    readd: `define weak i64 @readd() {
entry:
  br label %skip
skip:
  %first = call i32 @getchar()
  switch i32 %first, label %test [
    i32 9, label %skip  i32 10, label %skip  i32 11, label %skip
    i32 12, label %skip  i32 13, label %skip  i32 32, label %skip
    i32 45, label %minus
  ]
minus:
  %second = call i32 @getchar()
  br label %test
test:
  %c = phi i32 [ %first, %skip ], [ %second, %minus ], [ %next, %append ]
  %sign = phi i64 [ 1, %skip ], [ -1, %minus ], [ %sign, %append ]
  %sum = phi i64 [ 0, %skip ], [ 0, %minus ], [ %longer, %append ]
  %digit = sub i32 %c, 48
  %isdigit = icmp ult i32 %digit, 10
  br i1 %isdigit, label %append, label %done
append:
  %tens = mul i64 %sum, 10
  %ones = zext i32 %digit to i64
  %longer = add i64 %tens, %ones
  %next = call i32 @getchar()
  br label %test
done:
  %stream = load ptr, ptr @stdin
  call i32 @ungetc(i32 %c, ptr %stream)
  %value = mul i64 %sum, %sign
  ret i64 %value
}`,

    sqrt: `define weak double @sqrt(double %x) nobuiltin {
  %root = call double @llvm.sqrt.f64(double %x)
  ret double %root
}`,

    f64: `define weak double @f64(i64 %n) {
  %x = sitofp i64 %n to double
  ret double %x
}`,

    i64: `define weak i64 @i64(double %x) {
  %n = call i64 @llvm.fptosi.sat.i64.f64(double %x)
  ret i64 %n
}`,

    // Prints what stands left of the last digit, in one column fewer, and then that digit.
    // Unoptimised it is as fast as printf, and optimising it would slow every small compile.
    __kiln_print: `define internal void @__kiln_print(i64 %x, i64 %width) noinline optnone {
entry:
  %head = sdiv i64 %x, 10
  %last = srem i64 %x, 10
  %room = sub i64 %width, 1
  %negative = icmp slt i64 %x, 0
  %long = icmp ne i64 %head, 0
  br i1 %long, label %recurse, label %pad
recurse:
  call void @__kiln_print(i64 %head, i64 %room)
  br label %digit
pad:
  %left = phi i64 [ %room, %entry ], [ %fewer, %space ]
  %signwidth = zext i1 %negative to i64
  %spare = icmp sgt i64 %left, %signwidth
  br i1 %spare, label %space, label %sign
space:
  call i32 @putchar(i32 32)
  %fewer = sub i64 %left, 1
  br label %pad
sign:
  br i1 %negative, label %minus, label %digit
minus:
  call i32 @putchar(i32 45)
  br label %digit
digit:
  %value = trunc i64 %last to i32
  %down = sub i32 48, %value
  %up = add i32 48, %value
  %c = select i1 %negative, i32 %down, i32 %up
  call i32 @putchar(i32 %c)
  ret void
}`,

    __kiln_trap: `define internal void @__kiln_trap(ptr %message) cold noinline noreturn {
  call i32 @fflush(ptr null)
  %stream = load ptr, ptr @stderr
  call i32 @fputs(ptr %message, ptr %stream)
  call void @_Exit(i32 70)
  unreachable
}`,

    // WebAssembly checks signatures, so its C library cannot call a `main` that gives an i64.
    __main_void: `@__original_main = weak alias i32 (), ptr @__main_void
define weak i32 @__main_void() {
  %result = call i64 @main()
  %status = trunc i64 %result to i32
  ret i32 %status
}`,

    ...LIBRARY,
    "llvm.sqrt.f64": "declare double @llvm.sqrt.f64(double)",
    "llvm.fptosi.sat.i64.f64": "declare i64 @llvm.fptosi.sat.i64.f64(double)",
    "llvm.memset.p0.i64": "declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)",
  }),
);

const CALLED_BY_LLVM = ["memset", "memcpy", "memmove"];
const USED_BY_STDIO = ["stdout", "malloc", "calloc", "realloc", "free"];

/** What the runtime takes from the C library. */
export const LIBRARY_SYMBOLS: ReadonlySet<string> = new Set([
  ...Object.keys(LIBRARY),
  ...CALLED_BY_LLVM,
  ...USED_BY_STDIO,
]);

export const RUNTIME_NAMES: readonly string[] = [...PARTS.keys(), ...LIBRARY_SYMBOLS];

/** The text of the wanted parts and of all they refer to, except those that the module declares. */
export function runtimeText(wanted: Iterable<string>, declared: ReadonlySet<string>): string[] {
  const needed = new Set(wanted);
  const texts: string[] = [];
  for (const name of needed) {
    const text = PARTS.get(name);
    if (!text || declared.has(name)) continue;
    texts.push(text);
    for (const reference of text.match(/(?<=@)[\w.]+/g) ?? []) needed.add(reference);
  }
  return texts;
}
