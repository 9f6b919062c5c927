"""Where the paths of a config lead that lies outside its repository."""

import os
from collections.abc import Callable, Collection, Iterator

from maskbench_core.errors import BadInputError
from maskbench_core.reading.attachments import normalise
from maskbench_core.reading.checkouts import OF_A_WRAPPER, Checkout, Layout, Member
from maskbench_core.reading.trees import folder_of, is_below, joined, relative
from maskbench_core.reading.wrappers import Overlay
from maskbench_core.sweeps.places import Enclosed, Place, shortest_names


class Wrapped(Enclosed):
    """Beside the config first, and then in the repository."""

    whole, if_missing = "the config's folder and the repository", " beside the config or in the repository"

    def __init__(self, overlay: Overlay, read_checkout: Callable[[], Checkout]) -> None:
        super().__init__(overlay, overlay.wrapper.folder)
        self.overlay, self._wrapper, self._read_checkout = overlay, overlay.wrapper, read_checkout
        self._hidden_from_build: list[str] = []
        self._seen_by_build: int | None = None

    @property
    def notes(self) -> list[str]:
        if not (hidden := sorted({*self.overlay.hidden(), *self._hidden_from_build})):
            return []
        more = f" (and {len(hidden) - 3} more)" * (len(hidden) > 3)
        return [f"{', '.join(hidden[:3])}{more} beside the config is used in place of the repository's"]

    @property
    def hides_the_repository(self) -> bool:
        """As another checkout of it would, so that no commit could change a number."""
        is_unused = bool(self.overlay.own_files) and not self.overlay.upstream_paths
        return (
            is_unused if self._seen_by_build is None else self._seen_by_build < len(self._hidden_from_build)
        )

    def place(self, typed: str, may_leave: bool) -> Place:
        wrapper = self._wrapper
        path = joined(f"/{self.folder}", os.path.expanduser(normalise(typed))).lstrip("/") or "."  # noqa: PTH111
        if is_below(path, wrapper.top):
            return Place(self.tree, path)
        if (inside := wrapper.in_checkout(path)) is None:
            raise BadInputError(f"{typed!r} is outside {self.whole}; name a file of that from its root")
        # Under one spelling, however the checkout was reached.
        root = next((link for link, target in wrapper.links.items() if target == "."), None)
        return Place(self.tree, joined(root, inside) if root else path)

    def shown(self, path: str) -> str:
        return relative(path, self.folder)

    def names_for(self, place: Place, others: Collection[Place]) -> Iterator[str]:
        return shortest_names(place, others)

    def pack_checkout(self) -> dict[str, bytes]:
        """Laid out like the overlay. Where the checkout is, the build finds it without the wrapper."""
        wrapper, checkout = self._wrapper.whole, self._read_checkout()
        own = {
            path: Member("program" if contents.startswith(b"#!") else "file", contents, OF_A_WRAPPER)
            for path, contents in wrapper.files.items()
        }
        behind = (relative(path, wrapper.folder) for path in own)
        self._hidden_from_build = [path for path in behind if path in checkout.members]
        visible = [path for path in checkout.members if "/." not in f"/{path}"]
        self._seen_by_build = len(visible) - len(self._hidden_from_build)
        links = {path: target for path, target in wrapper.links.items() if path not in wrapper.absolute}
        copy = next((path for path, target in links.items() if target == "."), "checkout")
        ours, theirs = Checkout(own).archives("wrapper"), checkout.archives()
        copies = [wrapper.folder, *[copy] * bool(links)]
        layout = Layout(
            start=wrapper.folder,
            archives=[*((name, ".") for name in ours), *((name, each) for each in copies for name in theirs)],
            links={
                path: relative(joined(copy, target), folder_of(path))
                for path, target in links.items()
                if path != copy
            },
        )
        return checkout.with_layout(ours | theirs, layout)
