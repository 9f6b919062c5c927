"""Masked circuits in Amaranth, from a variant to its netlist. It needs the extra `rtl`."""

#: Changes whenever the same case may give another circuit, or the same circuit other numbers.
MODEL_VERSION = "rtl-1"
