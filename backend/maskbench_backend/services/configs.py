"""The ready configs, and configs as TOML."""

from typing import Annotated

import tomli_w
from pydantic import Field

from maskbench_core.model import Document, Record
from maskbench_core.reading.fields import Line
from maskbench_core.reading.limits import MAX_CHECKOUT_FILES
from maskbench_core.resources import bench_configs_dir
from maskbench_core.sweeps.attaching import load_config
from maskbench_core.sweeps.config import Config


class ReadyConfig(Record):
    #: The file's name without `.toml`.
    id: str
    toml: str
    config: Config


class OfferedFolder(Document):
    #: Its `files` are those of the folder whose contents have been asked for so far.
    config: Config
    #: Of all files in the folder.
    names: Annotated[list[Line], Field(max_length=MAX_CHECKOUT_FILES)]


class NeededFiles(Record):
    names: list[str]


def ready_configs() -> list[ReadyConfig]:
    return [
        ReadyConfig(id=path.stem, toml=path.read_text(encoding="utf-8"), config=load_config(path))
        for path in sorted(bench_configs_dir().glob("*.toml"))
    ]


def render(config: Config) -> str:
    """Without the contents of its files, which a TOML config finds beside itself."""
    fields = config.model_dump(mode="json", exclude_defaults=True, exclude={"files"})
    benches = fields.pop("bench")
    # Each under its own header, as people write them; tomli-w would put short ones on one line.
    sections = [
        "[[bench]]\n" + "".join(f"{key} = {_inline(value)}\n" for key, value in bench.items())
        for bench in benches
    ]
    return "\n".join(filter(None, [tomli_w.dumps(fields), *sections]))


def _inline(value: object) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_inline, value))}]"
    if isinstance(value, dict):
        pairs = [tomli_w.dumps({key: 0}).removesuffix("0\n") + _inline(item) for key, item in value.items()]
        return f"{{ {', '.join(pairs)} }}"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").removesuffix("\n")
