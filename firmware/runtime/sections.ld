/* One layout for every chip. The builder defines the MB_ addresses from the profile, writes the two
 * included files (maskbench_worker/build/layout.py), and checks afterwards that everything fits.
 *
 * Objects named *.harness.o hold start-up code and test buffers. They are kept apart, so that code
 * and RAM sizes count the measured code alone, and so that its alignment never depends on them. */
ENTRY(mb_reset)

SECTIONS
{
    .harness MB_FLASH : {
        KEEP(*.harness.o(.rodata.mb_vectors))
        KEEP(*.harness.o(.text.mb_op_*))
        KEEP(*.harness.o(.text.mb_board_*))
        *.harness.o(.text .text.* .rodata .rodata.*)

        /* What startup.c fills. Each row is a ram_area. */
        . = ALIGN(4);
        mb_ram_areas_start = .;
        LONG(MB_DATA) LONG(mb_harness_data_end) LONG(mb_destructors_end)
        LONG(mb_data_start) LONG(mb_data_end) LONG(mb_data_image)
        LONG(mb_bss_start) LONG(mb_bss_end) LONG(0)
        INCLUDE named_areas.ld
        mb_ram_areas_end = .;
    }

    .text : ALIGN(64) {
        mb_code_start = .;
        *(.text .text.* .rodata .rodata.*)
        . = ALIGN(4);
        mb_code_end = .;
    }

    .constructors : ALIGN(4) {
        mb_constructors_start = .;
        KEEP(*(.preinit_array .preinit_array.*))
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) SORT_BY_INIT_PRIORITY(.ctors.*)))
        KEEP(*(.init_array .ctors))
        mb_constructors_end = .;
        /* Destructors take room, though the firmware never exits. */
        KEEP(*(.fini_array .fini_array.* .dtors .dtors.*))
        mb_destructors_end = .;
    }

    /* Set apart from the section, which GNU ld skips if it is empty. */
    . = MB_DATA;
    .harness.data : AT(mb_destructors_end) {
        *.harness.o(.data .data.*)
        . = ALIGN(8);
        mb_harness_data_end = .;
    }
    mb_data_image = mb_destructors_end + SIZEOF(.harness.data);

    .data : AT(mb_data_image) ALIGN(8) {
        mb_data_start = .;
        *(.data .data.*)
        . = ALIGN(4);
        mb_data_end = .;
    }
    mb_data_image_end = mb_data_image + SIZEOF(.data);

    .harness.bss (NOLOAD) : ALIGN(8) {
        mb_bss_start = .;
        *.harness.o(.bss .bss.*)
    }

    .bss (NOLOAD) : ALIGN(8) {
        *(.bss .bss.* COMMON)
        . = ALIGN(4);
        mb_bss_end = .;
    }

    /* Every other section, behind the above in its bank. Also defines mb_stack_limit and the heap's bounds. */
    INCLUDE named_sections.ld
    /* Buffers that a caller would have on its stack. Nothing clears them. */
    mb_stack_top = MB_STACK_END - MB_ABOVE_STACK_BYTES;
    . = mb_stack_top;
    .harness.above_stack (NOLOAD) : AT(mb_stack_top) { KEEP(*(.mb_above_stack)) }

    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame .comment) }
}
