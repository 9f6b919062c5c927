"""What the keys of a bench are called on the command line."""

_RENAMED = {
    "family": "FAMILY",
    "scheme_folders": "FOLDER",
    "elf": "FILE",
    "variants": "--variant",
    "params": "--set",
    "bindings": "--bind",
    "variant_folders": "--variant-folder",
    "defines": "--define",
    "secrets": "--secret",
    "outputs": "--output",
}


def option_of(key: str) -> str:
    """In capitals where it is an argument."""
    return _RENAMED.get(key, "--" + key.replace("_", "-"))
