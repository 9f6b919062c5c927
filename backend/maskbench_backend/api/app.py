"""Puts the routes, the gate and the dashboard together."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from pydantic.json_schema import models_json_schema
from starlette.middleware.gzip import GZipMiddleware
from starlette.types import Receive, Scope, Send

from maskbench_backend.api.dashboard import Dashboard
from maskbench_backend.api.gate import Gate
from maskbench_backend.api.problems import Refusal, handle_problems
from maskbench_backend.api.routes import (
    boards,
    catalogue,
    choices,
    exports,
    jobs,
    papers,
    results,
    runs,
    system,
    tracking,
    workers,
)
from maskbench_backend.models import Problem
from maskbench_backend.services.context import Service
from maskbench_core.records.messages import API_PREFIX
from maskbench_core.resources import dashboard_dir
from maskbench_core.sweeps.config import Config

_ROUTERS = (
    jobs.submitting,
    jobs.reading,
    runs.reading,
    results.reading,
    exports.reading,
    choices.reading,
    catalogue.reading,
    papers.reading,
    workers.reading,
    workers.working,
    boards.reading,
    boards.submitting,
    *tracking.ROUTERS,
    system.public,
    system.reading,
    system.administering,
)


class Api(FastAPI):
    """The routes alone, which are enough for the OpenAPI document."""

    def __init__(self) -> None:
        super().__init__(
            title="maskbench",
            version=version("maskbench"),
            openapi_url=None,
            redirect_slashes=False,
            generate_unique_id_function=lambda route: route.name,
        )
        for router in _ROUTERS:
            self.include_router(router, prefix=API_PREFIX)

    def openapi(self) -> dict[str, Any]:
        if self.openapi_schema is None:
            super().openapi()["components"]["schemas"] |= _undeclared_schemas()
        return super().openapi()


def _undeclared_schemas() -> dict[str, Any]:
    """Of the bodies that no route's signature shows: errors, and configs in their loose forms."""
    _, loose = models_json_schema([(Config, "validation")], ref_template="#/components/schemas/{model}Input")
    return {
        "Problem": Problem.model_json_schema(mode="serialization"),
        **{f"{name}Input": schema for name, schema in loose["$defs"].items()},
    }


def create_app(service: Service) -> FastAPI:
    app = Api()
    app.state.service = service
    dashboard = Dashboard(dashboard_dir())

    async def unrouted(scope: Scope, receive: Receive, send: Send) -> None:
        if scope["path"].startswith("/api/"):
            raise Refusal(404, f"there is no such route; {API_PREFIX}/openapi.json lists them")
        await dashboard(scope, receive, send)

    app.router.default = unrouted
    handle_problems(app)
    app.add_middleware(GZipMiddleware, minimum_size=1000, compresslevel=4)
    app.add_middleware(Gate, service=service)
    return app
