/* From reset to the loop that serves the mailbox. */
#include "mailbox.h"
#include "platform.h"
#include "rng.h"

#define SCB_CFSR MB_REGISTER(0xE000ED28)
#define SCB_CPACR MB_REGISTER(0xE000ED88)
#define CPACR_FPU_FULL_ACCESS (0xFu << 20)
#define DEMCR MB_REGISTER(0xE000EDFC)
#define DEMCR_TRCENA (1u << 24)
#define DWT_CTRL MB_REGISTER(0xE0001000)
#define DWT_CYCCNTENA 1u
#define STACKED_PC 6

extern uint32_t mb_data_image[], mb_data_start[], mb_data_end[], mb_bss_start[], mb_bss_end[];

volatile mb_mailbox_t mb_mailbox;

static void initialise_memory(void)
{
    const uint32_t *source = mb_data_image;

    /* Volatile, or these become calls of memcpy and memset, which would count as measured code. */
    for (volatile uint32_t *word = mb_data_start; word < mb_data_end; word++)
        *word = *source++;
    for (volatile uint32_t *word = mb_bss_start; word < mb_bss_end; word++)
        *word = 0;
}

static int empty_operation(void)
{
    return 0;
}

void mb_reset(void)
{
    SCB_CPACR |= CPACR_FPU_FULL_ACCESS;
    __asm__ volatile("dsb\n\tisb" ::: "memory");
    initialise_memory();
    mb_start_clocks();
    MB_REGISTER(MB_RNG_BASE + MB_RNG_CR) |= MB_RNG_ENABLE;
    DEMCR |= DEMCR_TRCENA;
    DWT_CTRL |= DWT_CYCCNTENA;

    mb_mailbox.operation = empty_operation;
    mb_timed_call();
    mb_mailbox.overhead = mb_mailbox.cycles;
    for (;;) {
        __asm__ volatile("bkpt 0" ::: "memory");
        mb_timed_call();
    }
}

void mb_report_fault(const uint32_t *exception_frame)
{
    mb_mailbox.fault_pc = exception_frame[STACKED_PC];
    mb_mailbox.fault_status = SCB_CFSR;
    for (;;)
        __asm__ volatile("bkpt 1" ::: "memory");
}
