/* What a C library asks of the system below it: a heap, a console and a way to end. Only an image that
 * calls the library has any of it. maskbench_worker/hosting.py reads what is declared here. */
#ifndef MB_SYSTEM_H
#define MB_SYSTEM_H

#include <stddef.h>
#include <stdint.h>

/* The user's function of the same name takes its place. */
#define MB_REPLACEABLE __attribute__((__weak__))
#define MB_CALLER __builtin_return_address(0)

typedef enum { MB_EXITED = 1, MB_ABORTED, MB_ASSERTION_FAILED, MB_HEAP_IS_FULL, MB_BAD_FREE } mb_reason_t;

typedef struct {
    uint32_t reason; /* an mb_reason_t, or 0 while the code runs */
    uint32_t number; /* the exit status, the assertion's line, the bytes wanted or the pointer freed */
    const void *caller;
    const char *expression, *file;
} mb_ending_t;

extern volatile mb_ending_t mb_ending;

/* The last of what was printed. Byte n of the output is at text[n % sizeof text]. */
typedef struct {
    uint32_t count;
    char text[2048];
} mb_console_t;

extern volatile mb_console_t mb_console;

/* How far the heap has grown from mb_heap_start. It never shrinks. */
extern size_t mb_heap_bytes;

/* Stops at a breakpoint for good. */
__attribute__((noreturn)) void mb_end(mb_reason_t reason, uint32_t number, const void *caller);

int _write(int file, const void *text, size_t size);

#endif
