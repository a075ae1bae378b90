// The names that C and C++ programs cannot use: keywords, and what the standard headers declare.

import { words } from "../spelling.ts";

export const KEYWORDS = words(`
  alignas alignof asm auto bool break case char const constexpr continue default do double else
  enum extern false float for goto if inline int long nullptr register restrict return short
  signed sizeof static static_assert struct switch thread_local true typedef typeof union
  unsigned void volatile while`);

export const CPP_KEYWORDS = words(`
  and and_eq bitand bitor catch class co_await co_return co_yield compl concept const_cast
  consteval constinit decltype delete dynamic_cast explicit export friend mutable namespace new
  noexcept not not_eq operator or or_eq private protected public reinterpret_cast requires
  static_cast template this throw try typeid typename using virtual xor xor_eq`);

export const MACROS = words(`
  BIG_ENDIAN LITTLE_ENDIAN PDP_ENDIAN BYTE_ORDER BUFSIZ CHAR_BIT LONG_BIT WORD_BIT
  CLOCKS_PER_SEC CSIGNAL EXIT_FAILURE EXIT_SUCCESS INFINITY MAXFLOAT MAX_CANON MAX_INPUT NAN
  SNAN NFDBITS NULL NZERO PIPE_BUF STDIN_FILENO STDOUT_FILENO STDERR_FILENO WCONTINUED WEOF
  WEXITED WNOHANG WNOWAIT WSTOPPED WUNTRACED F_OK R_OK W_OK X_OK L_SET alloca assert errno linux
  unix offsetof sched_priority stderr stdin stdout E2BIG EACCES EADDRINUSE EADDRNOTAVAIL EADV
  EAFNOSUPPORT EAGAIN EALREADY EBADE EBADF EBADFD EBADMSG EBADR EBADRQC EBADSLT EBFONT EBUSY
  ECANCELED ECHILD ECHRNG ECOMM ECONNABORTED ECONNREFUSED ECONNRESET EDEADLK EDEADLOCK
  EDESTADDRREQ EDOM EDOTDOT EDQUOT EEXIST EFAULT EFBIG EHOSTDOWN EHOSTUNREACH EHWPOISON EIDRM
  EILSEQ EINPROGRESS EINTR EINVAL EIO EISCONN EISDIR EISNAM EKEYEXPIRED EKEYREJECTED EKEYREVOKED
  EL2HLT EL2NSYNC EL3HLT EL3RST ELIBACC ELIBBAD ELIBEXEC ELIBMAX ELIBSCN ELNRNG ELOOP
  EMEDIUMTYPE EMFILE EMLINK EMSGSIZE EMULTIHOP ENAMETOOLONG ENAVAIL ENETDOWN ENETRESET
  ENETUNREACH ENFILE ENOANO ENOBUFS ENOCSI ENODATA ENODEV ENOENT ENOEXEC ENOKEY ENOLCK ENOLINK
  ENOMEDIUM ENOMEM ENOMSG ENONET ENOPKG ENOPROTOOPT ENOSPC ENOSR ENOSTR ENOSYS ENOTBLK ENOTCONN
  ENOTDIR ENOTEMPTY ENOTNAM ENOTRECOVERABLE ENOTSOCK ENOTSUP ENOTTY ENOTUNIQ ENXIO EOF
  EOPNOTSUPP EOVERFLOW EOWNERDEAD EPERM EPFNOSUPPORT EPIPE EPROTO EPROTONOSUPPORT EPROTOTYPE
  ERANGE EREMCHG EREMOTE EREMOTEIO ERESTART ERFKILL EROFS ESHUTDOWN ESOCKTNOSUPPORT ESPIPE ESRCH
  ESRMNT ESTALE ESTRPIPE ETIME ETIMEDOUT ETOOMANYREFS ETXTBSY EUCLEAN EUNATCH EUSERS EWOULDBLOCK
  EXDEV EXFULL L_ctermid L_tmpnam P_tmpdir MATH_ERREXCEPT MATH_ERRNO math_errhandling MB_CUR_MAX
  SIG_ATOMIC_MAX SIG_ATOMIC_MIN`);

export const MACRO_PATTERN =
  /^(?:kiln_|KILN_|(?:SYS|PTHREAD|FP|M|LC|CLOCK|ADJ|MOD|STA|SCHED|CLONE|CPU|ATOMIC|FD|SEEK|HUGE|RENAME|TIMER?)_[A-Z\d_]+$|(?:U?INT\w*|U?L?LONG|U?SHRT|[SUW]?CHAR|S?SIZE|RAND|PATH|NAME|LINE|PTRDIFF|WINT|TMP|FOPEN|FILENAME|IOV)_(?:MAX|MIN|WIDTH)$|U?INT\w+_C$|(?:u?int\w*|size|w?char\d*)_t$)/;

/** Each has a twin that ends in `f`, and one in `l`. */
const MATHEMATICS = words(`
  acos acosh asin asinh atan atan2 atanh cabs carg cbrt ccos ceil cexp cimag clog conj copysign
  cos cosh cpow creal csin csqrt ctan drem erf erfc exp exp10 exp2 expm1 fabs fdim finite floor
  fma fmax fmin fmod frexp gamma hypot ilogb isinf isnan j0 j1 jn ldexp lgamma llrint llround
  log log10 log1p log2 logb lrint lround modf nan nearbyint nextafter nexttoward pow remainder
  remquo rint round scalb scalbln scalbn significand sin sinh sqrt tan tanh tgamma trunc y0 y1
  yn`);

export const LIBRARY = [
  ...MATHEMATICS.flatMap((name) => [name, `${name}f`, `${name}l`]),
  ...words(`
  FILE a64l abort abs aligned_alloc alloca arc4random arc4random_buf arc4random_uniform
  at_quick_exit atexit atof atoi atol atoll bcmp bcopy bsearch bzero calloc clearenv clearerr
  ctermid div dprintf drand48 ecvt erand48 execl execle execlp execv execve execvp exit
  explicit_bzero fclose fcvt fd_mask fd_set fdopen feof ferror fflush ffs ffsl ffsll fgetc
  fgetpos fgets fileno flockfile fmemopen fopen fork fprintf fputc fputs fread free freopen
  fscanf fseek fseeko fsetpos ftell ftello ftrylockfile funlockfile fwrite gcvt getc getchar
  getdelim getenv getline getloadavg getsubopt getw index initstate isalnum isalpha isascii
  isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper isxdigit jrand48 l64a
  labs lcong48 ldiv llabs lldiv lrand48 malloc mblen mbstowcs mbtowc memccpy memchr memcmp
  memcpy memmove memset mkdtemp mkstemp mkstemps mktemp mrand48 nrand48 on_exit open_memstream
  pclose perror popen posix_memalign printf pselect putc putchar putenv puts putw qecvt qfcvt
  qgcvt qsort quick_exit rand random realloc reallocarray realpath remove rename renameat rewind
  rindex rpmatch scanf seed48 select setbuf setbuffer setenv setlinebuf setstate setvbuf signgam
  snprintf sprintf srand srand48 srandom sscanf stderr stdin stdout stpcpy stpncpy strcasecmp
  strcat strchr strcmp strcoll strcpy strcspn strdup strerror strlen strncasecmp strncat strncmp
  strncpy strndup strnlen strpbrk strrchr strsep strsignal strspn strstr strtod strtof strtok
  strtol strtold strtoll strtoq strtoul strtoull strtouq strxfrm system tempnam tmpfile tmpnam
  toascii tolower toupper u_char u_int u_long u_short uint ulong ungetc unsetenv ushort va_list
  valloc vdprintf vfork vfprintf vfscanf vprintf vscanf vsnprintf vsprintf vsscanf wcstombs
  wctomb blkcnt_t blksize_t caddr_t clock_t clockid_t daddr_t dev_t div_t double_t float_t
  fpos_t fsblkcnt_t fsfilcnt_t fsid_t gid_t id_t ino_t key_t ldiv_t lldiv_t locale_t loff_t
  max_align_t mode_t nlink_t off_t pid_t ptrdiff_t quad_t register_t sigset_t size_t ssize_t
  suseconds_t time_t timer_t u_quad_t uid_t wchar_t timespec timeval drand48_data random_data
  u_int8_t u_int16_t u_int32_t u_int64_t pthread_t pthread_attr_t pthread_barrier_t
  pthread_barrierattr_t pthread_cond_t pthread_condattr_t pthread_key_t pthread_mutex_t
  pthread_mutexattr_t pthread_once_t pthread_rwlock_t pthread_rwlockattr_t pthread_spinlock_t
  WEXITSTATUS WIFCONTINUED WIFEXITED WIFSIGNALED WIFSTOPPED WSTOPSIG WTERMSIG be16toh be32toh
  be64toh le16toh le32toh le64toh htobe16 htobe32 htobe64 htole16 htole32 htole64 fpclassify
  isfinite isgreater isgreaterequal isless islessequal islessgreater isnormal isunordered signbit
  strcasecmp_l strcoll_l strerror_l strncasecmp_l strxfrm_l`),
  ...words(`
  clearerr feof ferror fflush fgetc fileno fputc fread fwrite getc getchar putc
  putchar`).map((name) => `${name}_unlocked`),
  ...words(`
  drand48 ecvt erand48 fcvt initstate jrand48 lcong48 lgamma lgammaf lgammal lrand48 mrand48
  nrand48 qecvt qfcvt rand random seed48 setstate srand48 srandom strerror strtok
  tmpnam`).map((name) => `${name}_r`),
];
