/* Joins newlib to this system. Its libnosys refuses every other system call. */
#include <malloc.h>
#include <stdio.h>

#include "system.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* The forms that newlib calls itself. */
MB_REPLACEABLE void *_malloc_r(struct _reent *thread, size_t size) { return malloc(size); }
MB_REPLACEABLE void _free_r(struct _reent *thread, void *memory) { free(memory); }
MB_REPLACEABLE void *_calloc_r(struct _reent *thread, size_t count, size_t size) { return calloc(count, size); }
MB_REPLACEABLE void *_realloc_r(struct _reent *thread, void *memory, size_t size) { return realloc(memory, size); }
MB_REPLACEABLE void *_memalign_r(struct _reent *thread, size_t alignment, size_t size) {
    return memalign(alignment, size);
}

/* Gives a stream no buffer. Nothing would flush one, and it would count as the code's heap. */
MB_REPLACEABLE void __smakebuf_r(struct _reent *thread, FILE *stream) {
    stream->_flags = (stream->_flags & ~__SLBF) | __SNBF;
    stream->_bf._base = stream->_p = stream->_nbuf;
    stream->_bf._size = 1;
}
