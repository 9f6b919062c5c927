#ifndef MB_REFRESH_H
#define MB_REFRESH_H

#include "../../lib/masked.h"

/* Remasks one Boolean masked word of 1 to NSHARES shares, in place. */
void mb_refresh(uint32_t *x, unsigned shares);

#endif
