/* The C library's <string.h>, for code that is not ours. */
#if __has_include_next(<string.h>)
#include_next <string.h>
#else
/* A GCC without newlib still has these few. */
#include "../libc/string.h"
#undef memcpy
#undef memset
#endif

/* Freestanding builds do not otherwise inline small copies. The builder defines MB_OWN_STRINGS for
 * code that has one of the two itself. */
#if !__STDC_HOSTED__ && !defined(MB_OWN_STRINGS) && !defined(memcpy)
#define memcpy(target, source, size) __builtin_memcpy(target, source, size)
#define memset(target, byte, size) __builtin_memset(target, byte, size)
#endif
