"""Runs the topics that are named, or all of them, each in a process of its own."""

import subprocess
import sys
from pathlib import Path

_SUPPORT = ("__init__", "__main__", "report")


def main() -> int:
    known = sorted(
        path.stem for path in Path(__file__).parent.glob("*.py") if "def main(" in path.read_text()
    )
    known = [topic for topic in known if topic not in _SUPPORT]
    failed = []
    for topic in sys.argv[1:] or known:
        if topic not in known:
            sys.exit(f"unknown topic {topic!r}; choose from {', '.join(known)}")
        print(f"\n== {topic}", flush=True)
        if subprocess.run([sys.executable, "-m", f"benchmarks.{topic}"], check=False).returncode:
            failed.append(topic)
    if failed:
        print(f"\ncould not be measured: {', '.join(failed)}")
    return int(bool(failed))


sys.exit(main())
