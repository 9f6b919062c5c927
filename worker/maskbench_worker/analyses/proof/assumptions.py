"""Lists what a proof rests on. docs/proofs.md explains each."""

from collections.abc import Iterable, Iterator

from maskbench_core.analyses.proof.report import Assumption, AssumptionName, Method
from maskbench_worker.analyses.places import Places
from maskbench_worker.analyses.proof.abi import NoteKind
from maskbench_worker.analyses.proof.call import SymbolicCall
from maskbench_worker.analyses.proof.declarations import EXECUTIONS
from maskbench_worker.analyses.proof.prover import Words

_MOST_PLACES = 40
_TESTED = f"At least {EXECUTIONS} executions agree with that, which is a test and no proof."
_TEXTS: dict[AssumptionName, str] = {
    "model": "A probe sees the words of one sample of these models, and nothing else. Real chips leak more.",
    "masks": "The generator is always ready, and all masks are uniform and independent.",
    "sharings": "Each input is a fresh, uniform sharing, with shares in their declared range.",
    "start": "Nothing else holds a share when the call starts. Other variables may hold any public value, "
    "but constants, arguments and what a set-up writes are as in this run.",
    "public_path": "Public values steer these instructions as they did in this run. Their other paths were "
    "not proved.",
    "zero_words": "A mask of zero is drawn again here. The bias of 2^-32 that this leaves is ignored.",
    "drawn_shares": "These drawn shares are uniform, and independent even where they are cut from one word.",
    "last_share": "Each value unmasked here is an earlier secret value minus one drawn share of every other "
    f"index, and no draw serves two values. {_TESTED}",
    "public": f"The values here are public by design, and depend on no mask and no sharing. {_TESTED}",
}
_CITATIONS: dict[AssumptionName, str] = {
    "model": "Ishai, Sahai and Wagner, CRYPTO 2003; Balasch et al., CARDIS 2014, for transitions",
    "drawn_shares": "Lemire, ACM TOMACS 2019, for draws modulo q",
    "last_share": "Bronchain and Cassiers, TCHES 2022 (BC22), Proposition 5",
}


def assumptions_of(call: SymbolicCall, method: Method | None, places: Places) -> list[Assumption]:
    return [
        Assumption(
            name=name,
            text=_TEXTS[name],
            citation=_CITATIONS.get(name),
            places=[places.at(address) for address in sorted({*map(int, addresses)})[:_MOST_PLACES]],
        )
        for name, addresses in _relied_on(call, method)
    ]


def _relied_on(call: SymbolicCall, method: Method | None) -> Iterator[tuple[AssumptionName, Iterable[int]]]:
    yield from (("model", ()), ("masks", ()), ("sharings", ()), ("start", ()))
    notes = call.prover.listed("declared")
    # The search takes nothing on trust from a declaration of shares.
    if method != "composition":
        notes = notes[notes["kind"] == NoteKind.PUBLIC]
    sites: dict[AssumptionName, Words] = {
        "public_path": call.prover.listed("public_sites"),
        "zero_words": call.prover.listed("zero_tests"),
        "drawn_shares": notes["address"][notes["kind"] == NoteKind.DRAWN_SHARE],
        "last_share": notes["address"][notes["kind"] == NoteKind.LAST_SHARE],
        "public": notes["address"][notes["kind"] == NoteKind.PUBLIC],
    }
    yield from ((name, addresses) for name, addresses in sites.items() if len(addresses))
