/* A first-fit heap that grows by just what is asked for, so that its size is a measure of the code.
 * The libraries' own grow by whole pages: 4 KiB in newlib, and 64 KiB in Zig's. */
#include <string.h>

#include "system.h"

#define ALIGNMENT 8
/* Left to the allocator's own calls, below the stack pointer. */
#define STACK_MARGIN 64
/* No block can be this large, and rounding it up does not overflow. */
#define TOO_LARGE (SIZE_MAX / 4)
#define EINVAL 22

typedef struct block {
    size_t size;        /* with this header; a multiple of ALIGNMENT */
    struct block *next; /* the free block at the next higher address; in a block in use, the block itself */
} block;

extern char mb_heap_start[], mb_heap_limit[];

size_t mb_heap_bytes;
static block *free_blocks;

static block *past(block *each, size_t size) { return (block *)((char *)each + size); }

static size_t rounded(size_t size) { return (size + ALIGNMENT - 1) & -ALIGNMENT; }

/* A full heap ends the run: code that went on without its memory would be measured on other work. */
static void *grow(size_t size, size_t wanted, const void *caller) {
    char *top = mb_heap_start + mb_heap_bytes, *limit = mb_heap_limit, *stack;

    __asm__("mov %0, sp" : "=r"(stack));
    if (mb_heap_start <= stack && stack <= limit) limit = stack - STACK_MARGIN;
    if (top > limit || size > (size_t)(limit - top)) mb_end(MB_HEAP_IS_FULL, wanted, caller);
    mb_heap_bytes += size;
    return top;
}

/* For an allocator of the user's. Nothing is given back. */
MB_REPLACEABLE void *_sbrk(ptrdiff_t size) { return size < 0 ? (void *)-1 : grow(rounded(size), size, MB_CALLER); }

static void *allocate(size_t wanted, const void *caller) {
    size_t size = rounded(wanted < TOO_LARGE ? wanted : TOO_LARGE) + sizeof(block);
    block **link = &free_blocks, *found;

    for (; (found = *link) && found->size < size; link = &found->next) {
        if ((char *)past(found, found->size) == mb_heap_start + mb_heap_bytes) {
            grow(size - found->size, wanted, caller);
            found->size = size;
            break;
        }
    }
    if (!found) {
        found = grow(size, wanted, caller);
    } else if (found->size > size) {
        *link = past(found, size);
        **link = (block){found->size - size, found->next};
    } else {
        *link = found->next;
    }
    *found = (block){size, found};
    return found + 1;
}

static block *block_of(void *memory, const void *caller) {
    block *header = (block *)memory - 1;
    size_t offset = (uintptr_t)header - (uintptr_t)mb_heap_start;

    if (offset >= mb_heap_bytes || offset % ALIGNMENT || header->next != header)
        mb_end(MB_BAD_FREE, (uintptr_t)memory, caller);
    return header;
}

static void release(block *freed) {
    block **link = &free_blocks, *before = NULL;

    for (; *link && *link < freed; link = &before->next) before = *link;
    freed->next = *link;
    *link = freed;
    if (past(freed, freed->size) == freed->next) *freed = (block){freed->size + freed->next->size, freed->next->next};
    if (before && past(before, before->size) == freed) *before = (block){before->size + freed->size, freed->next};
}

MB_REPLACEABLE void *malloc(size_t size) { return allocate(size, MB_CALLER); }

MB_REPLACEABLE void free(void *memory) {
    if (memory) release(block_of(memory, MB_CALLER));
}

MB_REPLACEABLE void *calloc(size_t count, size_t size) {
    if (__builtin_mul_overflow(count, size, &size)) mb_end(MB_HEAP_IS_FULL, SIZE_MAX, MB_CALLER);
    return memset(malloc(size), 0, size);
}

MB_REPLACEABLE void *realloc(void *memory, size_t size) {
    if (!memory) return allocate(size, MB_CALLER);
    block *old = block_of(memory, MB_CALLER);
    size_t held = old->size - sizeof(block);

    if (size <= held) return memory;
    memory = memcpy(allocate(size, MB_CALLER), memory, held);
    release(old);
    return memory;
}

/* `alignment` is a power of two. */
MB_REPLACEABLE void *memalign(size_t alignment, size_t size) {
    char *memory = allocate(size < TOO_LARGE ? size + alignment : size, MB_CALLER);
    size_t skipped = -(uintptr_t)memory & (alignment - 1);

    if (skipped) {
        block *front = (block *)memory - 1, *kept = past(front, skipped);
        *kept = (block){front->size - skipped, kept};
        front->size = skipped;
        release(front);
    }
    return memory + skipped;
}

MB_REPLACEABLE void *aligned_alloc(size_t alignment, size_t size) {
    return alignment && !(alignment & (alignment - 1)) ? memalign(alignment, size) : NULL;
}

MB_REPLACEABLE int posix_memalign(void **memory, size_t alignment, size_t size) {
    if (alignment < sizeof(void *) || alignment & (alignment - 1)) return EINVAL;
    *memory = memalign(alignment, size);
    return 0;
}
