/* Masked words on the stack. They land on those that earlier calls left there, and a share that is
 * stored over one of another index joins the two. So hardened code clears them when they go out of scope. */
#ifndef MB_LOCALS_H
#define MB_LOCALS_H

#include "../runtime/private.h"
#include "wash.h"

/* Declares `count` masked words. */
#define MB_LOCAL(name, count) MB_LOCAL_UP_TO(name, count, count)
/* Declares `most` masked words, of which only the first `used` are ever written. */
#define MB_LOCAL_UP_TO(name, most, used) MB_ON_STACK(uint32_t name[(most) * NSHARES], name, used)
/* Declares one `type`, with any further `dimensions`, for each share. Its size is a multiple of 4. */
#define MB_LOCAL_BY_SHARE(type, name, dimensions) \
    MB_ON_STACK(type name[NSHARES] dimensions, (uint32_t *)name, sizeof name[0] / 4)
/* Declares a structure that starts with all its masked words. */
#define MB_LOCAL_STRUCT(type, name) MB_ON_STACK(type name, (uint32_t *)&name, sizeof(type) / (4 * NSHARES))

#if !MB_HARDENED || NSHARES == 1
#define MB_ON_STACK(declaration, words, count) declaration
#else
#define MB_ON_STACK(declaration, words, count) \
    declaration;                               \
    const mb_span MB_JOIN(to_clear_, __COUNTER__) __attribute__((cleanup(mb_clear_span), unused)) = {words, count}

typedef struct {
    uint32_t *words;
    size_t count;
} mb_span;

typedef uint32_t __attribute__((may_alias)) mb_any_word;

MB_INLINE void mb_clear_words(volatile mb_any_word *words, unsigned count)
{
    _Pragma("GCC unroll 64") for (unsigned i = 0; i < count * NSHARES; i++) words[i] = 0;
}

static MB_NOINLINE __attribute__((unused)) void mb_clear_many_words(uint32_t *words, size_t count)
{
    const unsigned step = NSHARES < 4 ? 8 : 4;

    for (; count >= step; count -= step, words += step * NSHARES)
        mb_clear_words(words, step);
    for (; count; count--, words += NSHARES)
        mb_clear_words(words, 1);
}

MB_INLINE void mb_clear_span(const mb_span *span)
{
    if (__builtin_constant_p(span->count) && span->count == 1)
        mb_clear_words(span->words, 1);
    else
        mb_clear_many_words(span->words, span->count);
}
#endif

#endif
