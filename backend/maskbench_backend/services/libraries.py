"""A case of the catalogue as a zipped C library."""

from maskbench_backend.services.archives import zipped
from maskbench_backend.services.context import Service
from maskbench_core.errors import CannotRunError
from maskbench_core.sweeps.config import Config
from maskbench_core.sweeps.expansion import expand
from maskbench_core.sweeps.library import LibraryOptions, folder_name, only_run


def get_library(service: Service, config: Config, options: LibraryOptions) -> tuple[str, bytes]:
    """The name of its folder, and the archive."""
    spec = only_run(expand(config).runs)
    if service.export_library is None:
        raise CannotRunError("this server was started without the builder, so it exports no libraries")
    name = folder_name(spec, options)
    return name, zipped(name, service.export_library(spec, options))
