/* Follows the stack pointer from one stack to another, so that each has a depth of its own.
 *
 * A large frame and a move to another stack may both take sp far down. They differ in where the new
 * value comes from: a frame is computed from the old one. */
#include <stdlib.h>

#include "machine.h"

static bool holds(const Stack *stack, uint32_t sp) { return stack->lowest <= sp && sp <= stack->top; }

/* The stack in use lives in fields that every block reads. */
static Stack *save_current(Machine *m) {
    Stack *stack = &m->stacks[m->stack_index];
    *stack = (Stack){m->stack_top, m->lowest_sp, m->stack_limit};
    return stack;
}

static void use(Machine *m, uint32_t index) {
    const Stack *stack = &m->stacks[m->stack_index = index];
    m->stack_top = stack->top;
    m->lowest_sp = stack->lowest;
    m->stack_limit = stack->limit;
}

static void use_new(Machine *m, uint32_t sp, uint32_t limit) {
    if (!(m->stacks = realloc(m->stacks, (m->stack_count + 1) * sizeof(Stack)))) abort();
    m->stacks[m->stack_count] = (Stack){sp, sp, limit};
    use(m, m->stack_count++);
}

void stacks_open(Machine *m) {
    m->stack_count = 0;
    use_new(m, m->engine.cpu->r[SP], m->stack_limit);
}

void stacks_close(Machine *m) {
    save_current(m);
    m->stacks[0].top = m->window.entry_sp;
}

/* `stack_count` if there is none. */
static uint32_t index_of_stack_with(const Machine *m, uint32_t sp) {
    uint32_t k = 0;
    while (k < m->stack_count && !holds(&m->stacks[k], sp)) k++;
    return k;
}

void stacks_switch(Machine *m) {
    uint32_t sp = m->engine.cpu->r[SP];
    const Region *below = region_at(m, sp - 4);
    if (m->window.state != WINDOW_OPEN || !below || below->kind != REGION_RAM) return;
    const Stack *left = save_current(m);
    if (holds(left, sp)) return;
    if (m->stack_index && m->stack_index == m->stack_count - 1 && left->lowest == left->top) m->stack_count--;
    uint32_t known = index_of_stack_with(m, sp);
    if (known < m->stack_count) use(m, known);
    else /* Below the first stack's limit it lies among the data, where only the host knows its size. */
        use_new(m, sp, sp > m->stacks[0].limit ? m->stacks[0].limit : 0);
}

/* Which of the registers that `insn` writes it computes from the registers in `sources`. */
static uint64_t computed_from(const Insn *insn, uint64_t sources) {
    if (accesses_memory(insn)) return insn->writeback ? register_bit(insn->n) & sources : 0;
    /* PSP, and the sp that CONTROL chooses, are taken for another stack than the one in use. */
    bool is_foreign =
        (insn->op == OP_MRS && insn->imm == SPECIAL_PSP) || (insn->op == OP_MSR && insn->imm == SPECIAL_CONTROL);
    return insn->reads & sources && !insn->jumps && !is_foreign ? insn->writes : 0;
}

bool may_switch_stacks(const Insn *insn) {
    return insn->writes & ~computed_from(insn, register_bit(SP)) & register_bit(SP);
}

/* Looks back over the running block and the one before it. A register that neither has written
 * counts as a frame pointer if it points into the stack. */
static bool last_step_left_the_stack(Machine *m) {
    const Block *blocks[] = {m->previous_block, m->block};
    const uint32_t counts[] = {blocks[0] ? blocks[0]->count : 0, m->next_step};
    const Stack *stack = save_current(m);
    if (index_of_stack_with(m, m->engine.cpu->r[SP]) < m->stack_count) return true;
    uint64_t of_stack = 0;
    for (unsigned r = 0; r < SP; r++) of_stack |= (uint64_t)holds(stack, m->engine.cpu->r[r]) << r;
    for (unsigned b = 0; b < 2; b++)
        for (uint32_t k = 0; k < counts[b]; k++) of_stack &= ~blocks[b]->insns[k].writes;
    of_stack |= 1 << SP;
    for (unsigned b = 0; b < 2; b++) {
        for (uint32_t k = 0; k < counts[b]; k++) {
            const Insn *insn = &blocks[b]->insns[k];
            /* What was computed from sp before it last moved belongs to the stack that it left. */
            if (!(of_stack & 1 << SP)) of_stack = 1 << SP;
            of_stack = (of_stack & ~insn->writes) | computed_from(insn, of_stack);
        }
    }
    return !(of_stack & 1 << SP);
}

void stacks_check_step(Machine *m) {
    uint32_t sp = m->engine.cpu->r[SP];
    if (m->window.state == WINDOW_OPEN && m->next_step && is_off_known_stack(m, sp) &&
        may_switch_stacks(&m->block->insns[m->next_step - 1]) && last_step_left_the_stack(m))
        stacks_switch(m);
    if (sp < m->stack_limit) request_stop(m, STOP_STACK_OVERFLOW, m->last_pc, sp);
    else if (sp < m->lowest_sp) m->lowest_sp = sp;
    note_stack_top(m);
}

uint32_t mb_stacks(Machine *m, const Stack **stacks) {
    if (m->window.state == WINDOW_OPEN) save_current(m);
    *stacks = m->stacks;
    return m->stack_count;
}
