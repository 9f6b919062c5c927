/* Every way in which C ends a program. The measured call must return, so each of them fails the run. */
#include "system.h"

volatile mb_ending_t mb_ending;

void mb_end(mb_reason_t reason, uint32_t number, const void *caller) {
    mb_ending.reason = reason;
    mb_ending.number = number;
    mb_ending.caller = caller;
    for (;;) __asm__ volatile("bkpt 4" ::: "memory");
}

MB_REPLACEABLE void exit(int status) { mb_end(MB_EXITED, status, MB_CALLER); }
MB_REPLACEABLE void quick_exit(int status) { mb_end(MB_EXITED, status, MB_CALLER); }
MB_REPLACEABLE void _exit(int status) { mb_end(MB_EXITED, status, MB_CALLER); }
MB_REPLACEABLE void _Exit(int status) { mb_end(MB_EXITED, status, MB_CALLER); }
MB_REPLACEABLE void abort(void) { mb_end(MB_ABORTED, 0, MB_CALLER); }

/* What newlib's assert calls. */
MB_REPLACEABLE void __assert_func(const char *file, int line, const char *function, const char *expression) {
    (void)function;
    mb_ending.expression = expression;
    mb_ending.file = file;
    mb_end(MB_ASSERTION_FAILED, line, MB_CALLER);
}

/* What musl's assert calls. */
MB_REPLACEABLE void __assert_fail(const char *expression, const char *file, int line, const char *function) {
    (void)function;
    mb_ending.expression = expression;
    mb_ending.file = file;
    mb_end(MB_ASSERTION_FAILED, line, MB_CALLER);
}
