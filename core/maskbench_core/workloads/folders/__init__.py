"""The workloads of scheme folders, for the harnesses in firmware/scheme_folders/."""
