/* The chip's side of a survey. Pointers are volatile, or loops become calls of measured code. */
#include "survey.h"

#include "mailbox.h"
#include "rng.h"

#define PRNG_WORDS 4
#define RNG_GUARD_BYTES 32
#define XPSR_IT_BITS 0x0600FC00u

static volatile mb_survey *the_survey(void)
{
    return mb_mailbox.argument;
}

/* The generator's state tells how often it ran: step a copy until it catches up. */
int mb_board_count_prng(void)
{
    volatile mb_survey *survey = the_survey();
    volatile uint32_t *state = survey->prng_state, *counted = survey->prng_counted;

    if (!state)
        return 0;
    for (int k = 0; k < PRNG_WORDS; k++) {
        uint32_t reached = state[k];
        state[k] = counted[k];
        counted[k] = reached;
    }
    while (state[0] != counted[0] || state[1] != counted[1] || state[2] != counted[2] || state[3] != counted[3]) {
        survey->prng_next();
        survey->current->words++;
    }
    return 0;
}

/* From now until a reset, every access to the RNG faults. MemManage stays disabled, so the fault
 * becomes a HardFault, in which the MPU is off. */
int mb_board_guard_rng(void)
{
    MPU_RNR = 0;
    MPU_RBAR = MB_RNG_BASE;
    MPU_RASR = MPU_RASR_XN | MB_FIELD(MPU_RASR_SIZE, __builtin_ctz(RNG_GUARD_BYTES) - 1) | MPU_RASR_ENABLE;
    MPU_CTRL = MPU_CTRL_PRIVDEFENA | MPU_CTRL_ENABLE;
    mb_synchronise();
    return 0;
}

/* Knows LDR and STR of a word, with an immediate or a register offset and no write-back. */
int mb_serve_guarded_rng(mb_exception_frame *frame, uint32_t r4_to_r11[8])
{
    const uint32_t guard_fault = SCB_CFSR_DACCVIOL | SCB_CFSR_MMARVALID, address = SCB_MMFAR;

    if (SCB_CFSR != guard_fault || address - MB_RNG_BASE >= RNG_GUARD_BYTES || frame->xpsr & XPSR_IT_BITS)
        return 0;
    const uint16_t *code = (const uint16_t *)frame->pc;
    uint32_t first = code[0], loads, number;
    if ((first & 0xF000) == 0x6000 || (first & 0xF600) == 0x5000) {
        loads = first & 0x0800;
        number = first & 7;
        code += 1;
    } else if ((first & 0xFFE0) == 0xF8C0 || ((first & 0xFFE0) == 0xF840 && !(code[1] & 0x0100))) {
        loads = first & 0x0010;
        number = code[1] >> 12;
        code += 2;
    } else {
        return 0;
    }

    uint32_t *operand = number < 4    ? &frame->r0_to_r3[number]
                        : number < 12 ? &r4_to_r11[number - 4]
                        : number < 13 ? &frame->r12
                                      : &frame->lr;
    if (loads)
        *operand = MB_REGISTER(address);
    else
        MB_REGISTER(address) = *operand;
    the_survey()->current->words += loads && address == MB_RNG_BASE + MB_RNG_DR;
    frame->pc = (uint32_t)code;
    SCB_CFSR = guard_fault; /* writing ones clears */
    SCB_HFSR = SCB_HFSR_FORCED;
    return 1;
}

static volatile mb_survey_node *charge_current(uint32_t now)
{
    volatile mb_survey *survey = the_survey();

    survey->current->cycles += now - survey->resumed_at;
    mb_board_count_prng();
    return survey->current;
}

/* These two serve survey_hooks.S, and return where it must store the time at which it goes on. */
volatile uint32_t *mb_survey_descend(uint32_t now, uint32_t site, uint32_t return_address)
{
    volatile mb_survey *survey = the_survey();
    volatile mb_survey_node *parent = charge_current(now), *node = parent->child;

    while (node && node->site != site)
        node = node->sibling;
    if (!node) {
        while (survey->free == survey->end)
            __asm__ volatile("bkpt 3" ::: "memory");
        node = survey->free++;
        node->site = site;
        node->parent = (mb_survey_node *)parent;
        node->sibling = parent->child;
        parent->child = (mb_survey_node *)node;
    }
    node->calls++;
    node->return_address = return_address;
    survey->current = (mb_survey_node *)node;
    return &survey->resumed_at;
}

volatile uint32_t *mb_survey_ascend(uint32_t now, uint32_t *return_address)
{
    volatile mb_survey *survey = the_survey();
    volatile mb_survey_node *node = charge_current(now);

    *return_address = node->return_address;
    survey->current = node->parent;
    return &survey->resumed_at;
}
