// Assembles the system-call filter, a classic BPF program that bubblewrap loads.
//
// It refuses what a compiler or a student's program has no use for, and what would reach further
// into the kernel or hold memory that no limit counts. A refusal is an errno, not a kill. Calls
// newer than the ones reviewed here get ENOSYS, so that C libraries use their older forms.

import { SandboxError } from "./launch.ts";

/** Each call's number on x86-64 and on AArch64, from the kernel's unistd headers. */
type Numbers = readonly [x64: number, arm64?: number];

// biome-ignore format: a table
const REFUSED: Readonly<Record<string, Numbers>> = {
  mount: [165, 40], umount2: [166, 39], pivot_root: [155, 41], chroot: [161, 51],
  unshare: [272, 97], setns: [308, 268],
  ptrace: [101, 117], process_vm_readv: [310, 270], process_vm_writev: [311, 271], kcmp: [312, 272],
  bpf: [321, 280], perf_event_open: [298, 241], userfaultfd: [323, 282], vmsplice: [278, 75],
  keyctl: [250, 219], add_key: [248, 217], request_key: [249, 218],
  open_by_handle_at: [304, 265], name_to_handle_at: [303, 264], fanotify_init: [300, 262],
  init_module: [175, 105], finit_module: [313, 273], delete_module: [176, 106],
  kexec_load: [246, 104], kexec_file_load: [320, 294], reboot: [169, 142],
  swapon: [167, 224], swapoff: [168, 225], acct: [163, 89], syslog: [103, 116], quotactl: [179, 60],
  move_pages: [279, 239], migrate_pages: [256, 238], modify_ldt: [154], iopl: [172], ioperm: [173],
  memfd_create: [319, 279], shmget: [29, 194], msgget: [68, 186], semget: [64, 190],
  mq_open: [240, 180], socket: [41, 198],
};
const INSPECTED = { clone: [56, 220], fcntl: [72, 25], mmap: [9, 222], mremap: [25, 216] } as const;
/** From here on the numbers are the same everywhere: io_uring, the new mount API, clone3, x32. */
const FIRST_UNREVIEWED = 424;
const ALLOWED_NEWER = { close_range: 436, faccessat2: 439, epoll_pwait2: 441 };

const ARCHITECTURES: Partial<Record<NodeJS.Architecture, { audit: number; column: 0 | 1 }>> = {
  x64: { audit: 0xc000003e, column: 0 },
  arm64: { audit: 0xc00000b7, column: 1 },
};

const [LOAD, IF_EQUAL, IF_ABOVE, IF_AT_LEAST, IF_ANY_BIT, RETURN] = [
  0x20, 0x15, 0x25, 0x35, 0x45, 0x06,
];
const [CALL_NUMBER, ARCHITECTURE] = [0, 4];
const [ALLOW, KILL, EPERM, ENOSYS] = [0x7fff0000, 0x80000000, 0x50001, 0x50026];
const NEW_NAMESPACE_FLAGS = 0x7e020000;
const [F_SETLEASE, PROT_WRITE, MAP_NORESERVE] = [1024, 0x2, 0x4000];

type Instruction = readonly [
  code: number,
  operand: number,
  skipIfTrue?: number,
  skipIfFalse?: number,
];

function when(test: number, operand: number, verdict: number): Instruction[] {
  return [
    [test, operand, 0, 1],
    [RETURN, verdict],
  ];
}

function unless(test: number, operand: number, verdict: number): Instruction[] {
  return [
    [test, operand, 1, 0],
    [RETURN, verdict],
  ];
}

function argument(index: number, half: "low" | "high" = "low"): Instruction {
  return [LOAD, 16 + 8 * index + (half === "high" ? 4 : 0)];
}

function killIfAtLeast(index: number, bytes: number): Instruction[] {
  const high = Math.floor(bytes / 2 ** 32);
  return [
    argument(index, "high"),
    ...when(IF_ABOVE, high, KILL),
    ...unless(IF_EQUAL, high, ALLOW),
    argument(index),
    ...when(IF_AT_LEAST, bytes % 2 ** 32, KILL),
  ];
}

/** The one kill, with SIGSYS, is for a single allocation of `hugeBytes` or more. */
export function seccompFilter(hugeBytes?: number): Buffer {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) throw new SandboxError(`Kiln has no system-call filter for ${process.arch}`);
  const { audit, column } = architecture;
  const inspect = (call: keyof typeof INSPECTED, ...steps: Instruction[]): Instruction[] => [
    [IF_EQUAL, INSPECTED[call][column], 0, steps.length + 1],
    ...steps,
    [RETURN, ALLOW],
  ];
  const allocations = (bytes: number): Instruction[] => [
    ...inspect(
      "mmap",
      argument(2),
      ...unless(IF_ANY_BIT, PROT_WRITE, ALLOW),
      argument(3),
      ...when(IF_ANY_BIT, MAP_NORESERVE, ALLOW),
      ...killIfAtLeast(1, bytes),
    ),
    ...inspect("mremap", ...killIfAtLeast(2, bytes)),
  ];
  const refused = Object.values(REFUSED).flatMap((numbers) => numbers[column] ?? []);
  const program: Instruction[] = [
    [LOAD, ARCHITECTURE],
    ...unless(IF_EQUAL, audit, ENOSYS),
    [LOAD, CALL_NUMBER],
    ...Object.values(ALLOWED_NEWER).flatMap((number) => when(IF_EQUAL, number, ALLOW)),
    ...when(IF_AT_LEAST, FIRST_UNREVIEWED, ENOSYS),
    // They share one return, as the kernel compiles the filter anew for each run.
    ...refused.map(
      (number, at): Instruction => [
        IF_EQUAL,
        number,
        refused.length - 1 - at,
        Number(at === refused.length - 1),
      ],
    ),
    [RETURN, EPERM],
    ...inspect("clone", argument(0), ...when(IF_ANY_BIT, NEW_NAMESPACE_FLAGS, EPERM)),
    // A lease on an input would hold up every other run that opens it.
    ...inspect("fcntl", argument(1), ...when(IF_EQUAL, F_SETLEASE, EPERM)),
    ...(hugeBytes ? allocations(hugeBytes) : []),
    [RETURN, ALLOW],
  ];

  const bytes = Buffer.alloc(8 * program.length);
  program.forEach(([code, operand, skipIfTrue = 0, skipIfFalse = 0], index) => {
    bytes.writeUInt16LE(code, 8 * index);
    bytes.writeUInt8(skipIfTrue, 8 * index + 2);
    bytes.writeUInt8(skipIfFalse, 8 * index + 3);
    bytes.writeUInt32LE(operand, 8 * index + 4);
  });
  return bytes;
}
