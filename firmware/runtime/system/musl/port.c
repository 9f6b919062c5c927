/* Joins musl to this system: one thread, the C locale, unbuffered streams, and no clock. */
#include <errno.h>
#include <time.h>
#include <unistd.h>

#include "locale_impl.h"
#include "pthread_impl.h"
#include "stdio_impl.h"

#include "../system.h"

static struct __locale_struct c_locale;
struct __pthread mb_thread = {.locale = &c_locale};

MB_REPLACEABLE int *__errno_location(void) {
    static int number;
    return &number;
}
weak_alias(__errno_location, ___errno_location);

MB_REPLACEABLE const char *__lctrans(const char *message, const struct __locale_map *map) { return message; }
MB_REPLACEABLE const char *__lctrans_cur(const char *message) { return message; }

MB_REPLACEABLE void __lock(volatile int *lock) {}
MB_REPLACEABLE void __unlock(volatile int *lock) {}
MB_REPLACEABLE int __lockfile(FILE *stream) { return 0; }
MB_REPLACEABLE void __unlockfile(FILE *stream) {}
MB_REPLACEABLE void __stdio_exit_needed(void) {}

MB_REPLACEABLE ssize_t write(int file, const void *text, size_t size) { return _write(file, text, size); }

/* printf lends the stream a buffer, whose contents come first. */
static size_t write_through(FILE *stream, const unsigned char *text, size_t size) {
    if (stream->wpos != stream->wbase) _write(stream->fd, stream->wbase, stream->wpos - stream->wbase);
    if (size) _write(stream->fd, text, size);
    stream->wpos = stream->wbase = stream->buf;
    stream->wend = stream->buf + stream->buf_size;
    return size;
}

static size_t read_nothing(FILE *stream, unsigned char *into, size_t size) {
    stream->flags |= F_EOF;
    return 0;
}

static off_t refuse_seek(FILE *stream, off_t offset, int from) { return -1; }
static int close_nothing(FILE *stream) { return 0; }

#define STREAM(name, number, ...) \
    static unsigned char name##_pushed_back[UNGET]; \
    MB_REPLACEABLE FILE __##name##_FILE = {.buf = name##_pushed_back + UNGET, \
                                           .fd = number, \
                                           .lbf = EOF, \
                                           .lock = -1, \
                                           .seek = refuse_seek, \
                                           .close = close_nothing, \
                                           __VA_ARGS__}; \
    MB_REPLACEABLE FILE *const name = &__##name##_FILE

#undef stdin
#undef stdout
#undef stderr
STREAM(stdin, 0, .flags = F_PERM | F_NOWR, .read = read_nothing);
STREAM(stdout, 1, .flags = F_PERM | F_NORD, .write = write_through);
STREAM(stderr, 2, .flags = F_PERM | F_NORD, .write = write_through);

/* As in newlib without a system, and as the C standard has it where there is no clock. */
MB_REPLACEABLE clock_t clock(void) { return -1; }
MB_REPLACEABLE time_t time(time_t *into) { return into ? *into = -1 : -1; }
