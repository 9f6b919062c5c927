"""Where the code of a bench comes from. Each source has its keys, its cases and its way back from a run."""
