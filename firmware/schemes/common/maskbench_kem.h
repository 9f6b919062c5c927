/* Our kem.h, for a variant that has a header of that name itself. */
#include "kem.h"
