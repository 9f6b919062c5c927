"""Where the paths of a config lead when there is a repository."""

from maskbench_backend.repositories.git import Repository, enclosing_repository
from maskbench_backend.repositories.remotes import Location
from maskbench_backend.repositories.trees import CommitTree, Source
from maskbench_core.reading.checkouts import Checkout, read_folder
from maskbench_core.reading.disk import DiskTree, checkout_around, in_disk_tree
from maskbench_core.reading.wrappers import Overlay, Wrapper
from maskbench_core.sweeps.places import Enclosed, OnDisk
from maskbench_core.sweeps.wrapped import Wrapped


def _working_tree(repository: Repository) -> CommitTree:
    return CommitTree(Source(repository, Location("", str(repository.root))), None)


class InCommit(Enclosed):
    whole, if_missing = "the repository", "; is it committed?"
    tree: CommitTree

    def pack_checkout(self) -> dict[str, bytes]:
        return self.tree.checkout().packed(self.folder)


class InCheckout(OnDisk):
    """A build gets what git would commit, and so none of what earlier builds have left."""

    def pack_checkout(self) -> dict[str, bytes]:
        root = enclosing_repository(self._real)
        if root is None or not root.is_relative_to(checkout_around(self._real)):
            return super().pack_checkout()
        tree, start = _working_tree(Repository(root)), self._real.relative_to(root).as_posix()
        if tree.is_folder(start):
            return tree.checkout().packed(start)
        # Git ignores the config's folder, so that is no part of the repository.
        return Checkout(read_folder(self._real)).packed(".")


def against_checkout(wrapper: Wrapper, repository: Repository) -> Wrapped:
    """Its files as they are on the disk, as `run` reads them."""
    root = repository.root
    overlay = Overlay(wrapper, DiskTree(root), in_disk_tree(root))
    return Wrapped(overlay, lambda: _working_tree(repository).checkout())
