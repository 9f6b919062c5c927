/* One layout for every chip. The builder defines MB_FLASH, MB_DATA, MB_STACK and MB_STACK_END from
 * the profile, and checks afterwards that everything fits.
 *
 * Objects named *.harness.o hold start-up code and test buffers. They are kept apart, so that code
 * and RAM sizes count the measured code alone, and so that its alignment never depends on them. */
ENTRY(mb_reset)

SECTIONS
{
    .harness MB_FLASH : {
        KEEP(*(.vectors))
        KEEP(*.harness.o(.text.mb_op_*))
        KEEP(*.harness.o(.text.mb_board_*))
        *.harness.o(.text .text.* .rodata .rodata.*)
    }

    .text : ALIGN(64) {
        mb_code_start = .;
        *(.text .text.* .rodata .rodata.*)
        . = ALIGN(4);
        mb_code_end = .;
    }

    .data MB_DATA : AT(mb_code_end) {
        mb_data_start = .;
        *.harness.o(.data .data.*)
        . = ALIGN(8);
        mb_measured_data_start = .;
        *(.data .data.*)
        . = ALIGN(4);
        mb_data_end = .;
    }
    mb_data_image = LOADADDR(.data);

    .bss (NOLOAD) : ALIGN(8) {
        mb_bss_start = .;
        *.harness.o(.bss .bss.*)
        . = ALIGN(8);
        mb_measured_bss_start = .;
        *(.bss .bss.* COMMON)
        . = ALIGN(4);
        mb_bss_end = .;
    }

    mb_stack_top = MB_STACK_END;
    mb_stack_limit = MB_STACK == MB_DATA ? mb_bss_end : MB_STACK;

    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .comment) }
}
