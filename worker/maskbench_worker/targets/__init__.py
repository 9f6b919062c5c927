"""What measures a subject: the emulator, a board or a netlist."""
