/* PQClean asks for this header wherever the compiler is GCC. newlib has it under another name. */
#if __has_include_next(<features.h>)
#include_next <features.h>
#else
#include <sys/features.h>
#endif
