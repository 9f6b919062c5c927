"""Reading an ELF: symbols, source lines, sizes and disassembly."""
