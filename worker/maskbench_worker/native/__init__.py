"""The C of the Thumb-2 decoder, the timed emulator, the tracer and the prover, and what compiles it."""
