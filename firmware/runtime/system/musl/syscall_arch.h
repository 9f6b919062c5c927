/* In place of musl's header for Arm Linux. Every system call fails with ENOSYS. */
#define MB_NO_SUCH_CALL (-38L)

#define __SYSCALL_LL_E(x) (x), 0
#define __SYSCALL_LL_O(x) 0, (x), 0

static inline long __syscall0(long call, ...) { return MB_NO_SUCH_CALL; }
static inline long __syscall1(long call, ...) { return MB_NO_SUCH_CALL; }
static inline long __syscall2(long call, ...) { return MB_NO_SUCH_CALL; }
static inline long __syscall3(long call, ...) { return MB_NO_SUCH_CALL; }
static inline long __syscall4(long call, ...) { return MB_NO_SUCH_CALL; }
static inline long __syscall5(long call, ...) { return MB_NO_SUCH_CALL; }
static inline long __syscall6(long call, ...) { return MB_NO_SUCH_CALL; }
