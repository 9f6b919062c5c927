"""The C of the Thumb-2 decoder, the timed emulator, the leakage tracer and the prover, and what compiles it."""
