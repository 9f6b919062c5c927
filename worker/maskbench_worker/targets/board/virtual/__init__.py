"""A debug probe and a chip that exist only in the emulator, for tests and for trying the path."""
