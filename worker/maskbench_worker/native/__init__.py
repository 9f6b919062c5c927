"""The C of the Thumb-2 decoder, the timed emulator and the leakage tracer, and what compiles it."""
