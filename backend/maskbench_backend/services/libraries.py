"""A case of the catalogue as a zipped C library."""

import io
import zipfile
from collections.abc import Mapping

from maskbench_backend.services.context import Service
from maskbench_core.errors import CannotRunError
from maskbench_core.sweeps.config import Config
from maskbench_core.sweeps.expansion import expand
from maskbench_core.sweeps.library import LibraryOptions, folder_name, only_run


def zipped(folder: str, files: Mapping[str, bytes]) -> bytes:
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, contents in files.items():
            entry = zipfile.ZipInfo(f"{folder}/{name}")
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, contents, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()


def get_library(service: Service, config: Config, options: LibraryOptions) -> tuple[str, bytes]:
    """The name of its folder, and the archive."""
    spec = only_run(expand(config).runs)
    if service.export_library is None:
        raise CannotRunError("this server was started without the builder, so it exports no libraries")
    return folder_name(spec), zipped(folder_name(spec), service.export_library(spec, options))
