/* The C library's <string.h>, for code that is not ours. */
#include_next <string.h>

/* Freestanding builds do not otherwise inline small copies. The builder defines MB_OWN_STRINGS for a
 * source that declares one of the two itself. */
#if !__STDC_HOSTED__ && !defined(MB_OWN_STRINGS) && !defined(memcpy)
#define memcpy(target, source, size) __builtin_memcpy(target, source, size)
#define memset(target, byte, size) __builtin_memset(target, byte, size)
#endif
