"""The emulator target."""
