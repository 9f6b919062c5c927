"""Folders of pqm4, mupq and PQClean, as they are."""

import posixpath
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from maskbench_core.errors import BadInputError, blaming
from maskbench_core.reading.fields import Texts
from maskbench_core.reading.trees import folder_of
from maskbench_core.records.operations import OF_KIND, OperationName
from maskbench_core.records.specs import ELF_FAMILY, FUNCTION_FAMILY, RunSpec, SchemeCode
from maskbench_core.records.targets import Target
from maskbench_core.sweeps.gathering import Gathering, Named
from maskbench_core.sweeps.places import Place
from maskbench_core.sweeps.sources.defines import DefineKeys, as_typed
from maskbench_core.sweeps.sources.protocol import Fields, Gathered, Source, combinations, count_of, sent
from maskbench_core.sweeps.sources.scheme_layout import api_header, read_scheme, scheme_folders
from maskbench_core.sweeps.sources.vectors import VectorKeys
from maskbench_core.workloads.folders.known_answers import check_known_answers, family_named

_NO_CLAIM = "a scheme folder states none"


class SchemeKeys(DefineKeys, VectorKeys):
    scheme_folders: Texts = []


@dataclass
class SchemeSource(Source[SchemeKeys]):
    name, keys, loader = "scheme_folders", SchemeKeys, "maskbench_worker.subjects.scheme:load"
    #: As pqm4 and PQClean build them.
    default_shares, default_optimisation = (1,), "O3"

    @classmethod
    def gather(cls, bench: SchemeKeys, gathering: Gathering) -> Gathered:
        places: list[Named] = []
        with blaming(cls.name):
            for typed in bench.scheme_folders:
                place = gathering.workspace.place(typed, may_leave=True)
                tree = place.tree
                folders = scheme_folders(tree, *place.as_pattern(gathering.workspace.folder), typed)
                # All at once, so that a browser is asked for them in one round.
                gathering.take(tree, tree.read(list(filter(tree.is_file, map(api_header, folders)))))
                for folder in folders:
                    gathering.take(tree, read_scheme(tree, folder, bench.defines)[1])
                    # Its own name and its parent's say what it is.
                    gathering.hold(tree, folder_of(folder_of(folder)))
                    places.append(Place(tree, folder))
        with blaming("vectors"):
            vectors = gathering.single(bench.vectors) if bench.vectors else None
        return {cls.name: list(dict.fromkeys(places)), "vectors": vectors}

    def __post_init__(self) -> None:
        with blaming(self.name):
            folders = [
                each
                for typed in self.bench.scheme_folders
                for each in scheme_folders(self.tree, ".", typed, typed)
            ]
        self.folders = list(dict.fromkeys(folders))

    def count(self, target: Target) -> int:
        return len(self.folders) * count_of(self.bench.define_axes()) * len(self.share_counts)

    def cases(self, target: Target) -> Iterator[Fields]:
        self.bench.check_defines()
        for folder, defines in product(self.folders, combinations(self.bench.define_axes())):
            with blaming(self.name):
                code, files = read_scheme(self.tree, folder, defines)
            code = code.model_copy(update={"defines": defines})
            family, variant = self._names(code)
            ours = self.catalogue.families.get(family)
            if vectors := self.bench.vectors:
                with blaming("vectors"):
                    check_known_answers(
                        self.files[sent(vectors, self.files)], vectors, code.kind, family, self.catalogue
                    )
            case = {"family": family, "variant": variant, "scheme_code": code, "files": list(files)}
            case |= {"vectors": vectors, "workload": ours.workload if ours else 1, "claim_note": _NO_CLAIM}
            yield from (case | {"shares": shares} for shares in self.share_counts)

    def _names(self, code: SchemeCode) -> tuple[str, str]:
        """Its results must never be taken for those of a gadget, or of a variant of ours."""
        families = self.catalogue.families
        above, own = posixpath.split(code.folder)
        parent, own = posixpath.basename(above) or code.kind, "main" if own == "." else own
        if ours := family_named(parent, code.kind, self.catalogue):
            parent = ours.name
        elif parent in (*families, FUNCTION_FAMILY, ELF_FAMILY):
            parent += f"-{code.kind}"
        is_taken = any(own in each.variants for each in families.values() if each.kind == code.kind)
        return parent, f"{own}-folder" if is_taken else own

    def check_secrets(self, analysis_title: str) -> None:
        raise BadInputError(
            f"{analysis_title} needs to know the shares, which the API of a scheme folder does not show; "
            "name its image and its secrets in place of the folder, or join it to its family as a variant",
            key=self.name,
        )

    @staticmethod
    def operations_of(spec: RunSpec) -> Sequence[OperationName]:
        assert spec.scheme_code
        return OF_KIND[spec.scheme_code.kind]

    @staticmethod
    def keys_of(spec: RunSpec) -> Fields | None:
        code = spec.scheme_code
        return (
            {"scheme_folders": [code.folder], "defines": as_typed(code.defines), "vectors": spec.vectors}
            if code
            else None
        )

    @staticmethod
    def origin_of(spec: RunSpec) -> list[str | None]:
        code = spec.scheme_code
        assert code
        return [code.folder, *(f"{name}={value}" for name, value in code.defines.items()), spec.vectors]
