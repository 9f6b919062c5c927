"""Serves the built dashboard. Any path that is not a file is one of its views."""

from pathlib import Path, PurePosixPath

from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.staticfiles import StaticFiles
from starlette.types import Scope


class Dashboard(StaticFiles):
    def __init__(self, folder: Path) -> None:
        super().__init__(directory=folder, check_dir=False)
        self._index = folder / "index.html"

    async def check_config(self) -> None:
        """The dashboard may be built after the server starts."""

    async def get_response(self, path: str, scope: Scope) -> Response:
        if not self._index.is_file():
            raise HTTPException(404, "the dashboard is not built; `make serve` builds it")
        is_asset = PurePosixPath(path).parts[:1] == ("assets",)
        try:
            response = await super().get_response(path, scope)
        except HTTPException as error:
            if is_asset or error.status_code != 404:
                raise
            response = await super().get_response(self._index.name, scope)
        # The names of assets hold a hash of their contents.
        response.headers["Cache-Control"] = "public, max-age=31536000, immutable" if is_asset else "no-cache"
        return response
