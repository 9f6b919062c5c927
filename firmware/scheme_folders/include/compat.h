/* The two macros that PQClean's schemes expect of their surroundings. */
#ifndef MB_COMPAT_H
#define MB_COMPAT_H

#define PQCLEAN_VLA(type, name, count) type name[count]
/* Hides from the compiler that `flag` is 0 or 1, so that it does not branch on it. */
#define PQCLEAN_PREVENT_BRANCH_HACK(flag) __asm__("" : "+r"(flag));

#endif
