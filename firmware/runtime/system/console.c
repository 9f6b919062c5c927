/* Output goes to RAM, where the emulator, a debugger and the leakage tracer all treat it alike. */
#include "system.h"

volatile mb_console_t mb_console;

MB_REPLACEABLE int _write(int file, const void *text, size_t size) {
    uint32_t count = mb_console.count;

    (void)file;
    for (size_t i = 0; i < size; i++) mb_console.text[(count + i) % sizeof mb_console.text] = ((const char *)text)[i];
    mb_console.count = count + size;
    return size;
}
