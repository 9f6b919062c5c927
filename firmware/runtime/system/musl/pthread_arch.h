/* In place of musl's header for Arm, which reads a register that a Cortex-M lacks. There is one thread. */
extern struct __pthread mb_thread;

#define __get_tp() ((uintptr_t)&mb_thread)
#define MC_PC arm_pc
