from maskbench_core.records.targets import Target

ROWS = [Target("meter", "Energy meter", runner="toy.work")]
