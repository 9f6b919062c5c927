/* Any other Cortex-M4. It stays on the clock that it starts with, and has no RNG that we know. */
#include "platform.h"

void mb_start_platform(void)
{
}
