"""The user's own function, built from its sources."""

from collections.abc import Iterator

from maskbench_core.errors import BadInputError, blaming
from maskbench_core.reading import attachments
from maskbench_core.reading.fields import Identifier, Texts
from maskbench_core.reading.includes import with_included
from maskbench_core.reading.trees import Tree
from maskbench_core.records.specs import FUNCTION_FAMILY, OwnCode, RunSpec
from maskbench_core.records.targets import Target
from maskbench_core.sweeps.gathering import OWN_FOLDER, Gathering, Matched
from maskbench_core.sweeps.sources.defines import DefineKeys, as_typed
from maskbench_core.sweeps.sources.protocol import Fields, Gathered, Source, combinations, count_of
from maskbench_core.sweeps.sources.secrets import SecretKeys

_INPUTS = (*attachments.SOURCE_SUFFIXES, *attachments.LINKED_SUFFIXES)


class FunctionKeys(SecretKeys, DefineKeys):
    function: Identifier | None = None
    sources: Texts = []
    includes: Texts = []


def _inputs(tree: Tree, folder: str, pattern: str, typed: str) -> list[str]:
    if paths := tree.files(folder, pattern, _INPUTS):
        return paths
    raise BadInputError(attachments.why_no_source(typed, tree.glob(folder, pattern), _INPUTS))


class FunctionSource(Source[FunctionKeys]):
    name, keys, loader = "function", FunctionKeys, "maskbench_worker.subjects.function:load"

    @classmethod
    def gather(cls, bench: FunctionKeys, gathering: Gathering) -> Gathered:
        tree, own_folder = gathering.workspace.tree, gathering.workspace.folder
        with blaming("includes"):
            includes = [gathering.folder(each) for each in bench.includes]
        with blaming("sources"):
            sources = [
                Matched(place, tuple(_inputs(tree, *place.as_pattern(own_folder), typed)), _INPUTS)
                for typed in bench.sources
                for place in [gathering.workspace.place(typed, may_leave=False)]
            ]
            paths = [path for each in sources for path in each.paths]
            files = with_included(tree, paths, [*(each.path for each in includes), own_folder], bench.defines)
            gathering.take(tree, files)
        for each in sources:
            gathering.hold(tree, each.pattern.as_pattern(own_folder)[0])
        # The assembler looks in the config's folder, even where that is not the top of what travels.
        return {"sources": [*sources], "includes": [*includes, OWN_FOLDER]}

    def count(self, target: Target) -> int:
        return count_of(self.bench.define_axes()) * len(self.share_counts)

    def cases(self, target: Target) -> Iterator[Fields]:
        bench = self.bench
        bench.check_defines()
        includes = [attachments.normalise(folder) for folder in bench.includes]
        if not all(map(attachments.stays_inside, includes)):
            raise BadInputError("must stay inside the folder of the config", key="includes")
        with blaming("sources"):
            sources = [path for each in bench.sources for path in _inputs(self.tree, ".", each, each)]
        for defines in combinations(bench.define_axes()):
            code = OwnCode(
                function=str(bench.function),
                sources=list(dict.fromkeys(sources)),
                includes=includes,
                defines=defines,
                **bench.secret_fields(),
            )
            files = list(with_included(self.tree, sources, [*includes, "."], defines))
            case = {"family": FUNCTION_FAMILY, "variant": code.function, "own_code": code, "files": files}
            yield from (case | {"shares": shares} for shares in self.share_counts)

    def check_secrets(self, analysis_title: str) -> None:
        self.bench.require_secrets(analysis_title)

    @staticmethod
    def keys_of(spec: RunSpec) -> Fields | None:
        code = spec.own_code
        return code.model_dump() | {"defines": as_typed(code.defines)} if code else None

    @staticmethod
    def title_of(spec: RunSpec) -> str:
        return spec.variant

    @staticmethod
    def origin_of(spec: RunSpec) -> list[str]:
        code = spec.own_code
        assert code
        defines = [f"{name}={value}" for name, value in code.defines.items()]
        return [*code.sources, *(f"{folder}/" for folder in code.includes), *defines, *code.set_up_by]
