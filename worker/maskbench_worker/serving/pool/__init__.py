"""Works off a queue of runs, each in a process that can be killed with all that it started."""
