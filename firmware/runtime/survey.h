/* What the emulator sees by watching, a board must find out by running: stack depth, random words and
 * the time in each component. It does so in calls of their own, never in a timed one.
 *
 * maskbench_worker/targets/board/survey.py mirrors the layouts. */
#ifndef MB_SURVEY_H
#define MB_SURVEY_H

#include "core.h"

/* One hooked function, as reached by one chain of hooked callers. Figures leave its children out. */
typedef struct mb_survey_node {
    uint64_t cycles;
    uint32_t words, calls;
    uint32_t site; /* an address in the function's stub */
    uint32_t return_address;
    struct mb_survey_node *parent, *child, *sibling;
    uint32_t unused;
} mb_survey_node;

/* The host puts this and the nodes, all zero, into free RAM, and points mb_mailbox.argument at it. */
typedef struct {
    mb_survey_node *current, *free, *end;
    uint32_t resumed_at;
    /* Where masks come from the firmware's generator. Otherwise null. */
    uint32_t (*prng_next)(void);
    uint32_t *prng_state;
    uint32_t prng_counted[4]; /* the state up to which words have been counted */
} mb_survey;

/* If the fault is an access to the guarded RNG: makes it, counts it, steps over it, and returns 1. */
int mb_serve_guarded_rng(mb_exception_frame *frame, uint32_t r4_to_r11[8]);

#endif
