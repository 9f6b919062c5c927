"""What can be run: families and variants, chip profiles and ready configs."""

from fastapi import Response

from maskbench_backend.api.dependencies import TAKES_CONFIG, ConfigBody, scoped_router
from maskbench_backend.api.problems import problems
from maskbench_backend.api.routes.runs import media
from maskbench_backend.errors import NotFoundError
from maskbench_backend.reports.palette import variant_slots
from maskbench_backend.services import configs, offers
from maskbench_backend.services.capabilities import Capabilities, capabilities
from maskbench_core.catalogue.loading import Catalogue, load_catalogue
from maskbench_core.chips.profiles import Profile, load_profile, profile_names, profile_source
from maskbench_core.errors import unknown
from maskbench_core.model import Record
from maskbench_core.reading.attachments import is_plain_name
from maskbench_core.sweeps.attaching import needed_files
from maskbench_core.sweeps.config import Config

reading = scoped_router("read", "catalogue")


class RenderedConfig(Record):
    toml: str


class ColouredCatalogue(Catalogue):
    #: By variant, its colour and marker in the palette.
    slots: dict[str, int]


@reading.get("/catalogue")
def get_catalogue() -> ColouredCatalogue:
    catalogue = load_catalogue()
    return ColouredCatalogue(**dict(catalogue), slots=variant_slots(catalogue))


@reading.get("/capabilities")
def get_capabilities() -> Capabilities:
    """The metrics, targets and analyses that this server knows."""
    return capabilities()


@reading.get("/profiles")
def list_profiles() -> list[Profile]:
    """The built-in chips."""
    return [load_profile(name) for name in profile_names()]


@reading.get(
    "/profiles/{name}/source", response_class=Response, responses=media("TOML", "text/plain") | problems(404)
)
def get_profile_source(name: str) -> Response:
    """The profile's file, to copy and edit."""
    if name not in profile_names():
        raise NotFoundError(unknown("profile", name, profile_names()))
    return Response(profile_source(name), media_type="text/plain")


@reading.get("/configs")
def list_configs() -> list[configs.ReadyConfig]:
    """The ready sweeps."""
    return configs.ready_configs()


@reading.post("/configs/parse", **TAKES_CONFIG)
def parse_config(config: ConfigBody) -> Config:
    """A config as people write it, with one spelling of each value."""
    return config


@reading.post("/configs/offers", **TAKES_CONFIG)
def get_offers(config: ConfigBody) -> list[offers.BenchOffer]:
    """For each bench, the user's variants that it can run, and what it can bind, with the defaults."""
    return offers.offers(config)


@reading.post("/configs/files", responses=problems(400, 413))
def choose_files(folder: configs.OfferedFolder) -> configs.NeededFiles:
    """The files of a folder that a config needs. Ask again with their contents, until no new name comes."""
    return configs.NeededFiles(names=needed_files(folder.config, filter(is_plain_name, folder.names)))


@reading.post("/configs/render", **TAKES_CONFIG)
def render_config(config: ConfigBody) -> RenderedConfig:
    """A config as TOML, without the contents of its files."""
    return RenderedConfig(toml=configs.render(config))
