"""What a bench may ask of a proof, which proof a run wears, and when a commit loses one."""

import pytest

from core.tests.made_up_proofs import proof_fields
from maskbench_core.analyses.proof.analysis import VERIFY
from maskbench_core.analyses.proof.report import AskedProof
from maskbench_core.analyses.protocol import Claim
from maskbench_core.errors import BadInputError
from maskbench_core.records.assessments import Assessment
from maskbench_core.records.results import Result
from maskbench_core.sweeps.benches import bench_of
from maskbench_core.sweeps.config import Config, parse_config
from maskbench_core.sweeps.expansion import expand
from maskbench_core.verdicts.measurements import as_one
from maskbench_core.verdicts.rules import compare_runs

GADGET = {"family": "and", "variants": "isw", "shares": 3}
FUNCTION = {"function": "f", "sources": "f.c", "shares": 3, "secrets": [{"symbol": "x"}, {"symbol": "y"}]}
FILES = {"f.c": b"int f(void) { return 0; }"}
OUT = [{"symbol": "z"}]


def runs(bench=GADGET, **keys):
    return expand(parse_config({"bench": bench | keys, "files": FILES})).runs


def test_options_are_read_loosely_and_lead_back_to_their_bench():
    typed = {"Notion": "PINI", "order": "1", "model": "Store, value", "outputs": OUT, "public": "b,a"}
    [spec] = runs(FUNCTION, verify=typed)
    assert spec.verify == AskedProof(
        notion="pini", order=1, models=["value", "store"], outputs=OUT, public=["a", "b"]
    )
    assert expand(Config(bench=[bench_of(spec)], files=FILES)).runs == [spec]
    assert runs(verify=True) == runs(verify={"models": "all"}) != runs()


def test_a_sweep_keeps_its_unmasked_run_without_a_proof():
    unmasked, masked = runs(shares="1,3", verify={"order": 2}, leakage=True)
    assert (unmasked.verify, bool(unmasked.leakage), unmasked.unsupported) == (None, True, None)
    assert (masked.verify.order, bool(masked.leakage)) == (2, True)


@pytest.mark.parametrize(
    ("bench", "verify", "key", "cause"),
    [
        (GADGET | {"shares": "2-4"}, {"order": 2}, "verify.order", "2 probes can see all 2 shares"),
        (GADGET, {"order": 0}, "verify.order", "nothing to prove"),
        (GADGET | {"shares": 1}, True, "shares", "one share is unmasked"),
        (GADGET | {"rng": "trng,prng"}, True, "rng", "128 bits"),
        (GADGET | {"target": "rtl"}, True, "verify", "emulator, not on rtl"),
        (GADGET | {"target": "board"}, True, "verify", "emulator, not on board"),
        (GADGET, {"notion": "ios"}, "verify.notion", "unknown notion"),
        (GADGET, {"models": "glitch"}, "verify.models", "unknown model"),
        (GADGET, {"outputs": OUT}, "verify.outputs", "your own function"),
        (FUNCTION, {"notion": "sni"}, "verify.outputs", "shares of the outputs"),
        (FUNCTION, {"outputs": [OUT[0] | {"masking": "plain"}]}, "verify.outputs", "z is plain"),
        (FUNCTION | {"secrets": []}, True, "secrets", "a proof needs to know"),
        (
            FUNCTION | {"secrets": [{"symbol": "k", "masking": "plain"}]},
            {"notion": "ni"},
            "verify.notion",
            "k is plain",
        ),
    ],
)
def test_what_no_proof_can_decide_is_refused(bench, verify, key, cause):
    with pytest.raises(BadInputError, match=cause) as refusal:
        runs(bench, verify=verify)
    assert refusal.value.key == f"bench[1].{key}"


def ended(outcome, bench=GADGET, seen_by="value", assumed=(), **verify):
    """A spec and its result. Without an outcome, no proof is asked for."""
    [spec] = runs(bench, verify=verify if outcome else None)
    fields = proof_fields(spec, outcome, seen_by, assumed) if outcome else {}
    return spec, Result.of(spec, "ok", cycles=100, **fields)


def worn(claim, *proofs, asked=None):
    badges = [VERIFY.badge_of(result, 1, False, spec.verify) for spec, result in proofs]
    chosen, again = (VERIFY.worn(each, claim, asked) for each in (badges, badges[::-1]))
    assert chosen == again
    return chosen and (chosen.label, chosen.tone)


PAPER, HARDENED, OWN = Claim("SNI", 2, False), Claim("SNI", 2, True), Claim(None, 2, True)


def test_a_label_says_no_more_than_was_checked():
    assert worn(PAPER, ended("proved")) == ("SNI proved", "good")
    assert worn(PAPER, ended("proved", models="value")) == ("SNI proved for values only", "plain")
    assert worn(PAPER, ended("proved", order=1)) == ("SNI proved at order 1", "plain")
    assert worn(PAPER, ended("proved", public="c")) == ("SNI proved given what is declared public", "plain")
    assert worn(PAPER, ended("proved", notion="pini")) == ("SNI claimed, PINI proved", "plain")
    assert worn(PAPER, ended("unknown")) == ("SNI claimed, proof unknown", "warn")
    assert worn(Claim("NI", 2, False), ended("proved")) == ("SNI proved", "good")
    assert worn(Claim("IOS", 2, False), ended("proved", notion="ni"))[0] == "IOS claimed, NI proved"


def test_only_a_refutation_of_the_claim_hides_a_proof():
    of_values, transition = ended("proved", models="value"), ended("refuted", seen_by="register")
    not_pini = ended("refuted", notion="pini")
    assert worn(PAPER, not_pini, ended("unknown")) == ("SNI claimed, PINI refuted", "plain")
    assert worn(PAPER, transition) == ("SNI claimed, refuted with transitions", "plain")
    assert worn(PAPER, of_values, transition, not_pini, ended("unknown"))[0] == "SNI proved for values only"
    assert worn(HARDENED, of_values, transition) == ("SNI refuted with transitions", "bad")
    assert worn(PAPER, ended("refuted", GADGET | {"variants": "tuned"}, "store", notion="ni"))[1] == "bad"
    assert worn(PAPER, ended("proved", order=1), ended("refuted", notion="ni")) == ("NI refuted", "bad")


def test_a_proof_of_a_function_is_of_its_outputs_and_what_is_public():
    sni = ended("proved", FUNCTION, notion="sni", outputs=OUT)
    assert worn(OWN, sni, asked=sni[0].verify) == ("SNI proved", "good")
    assert worn(OWN, sni) is worn(OWN, sni, asked=AskedProof(outputs=[{"symbol": "w"}])) is None
    unmasks, declared = ended("refuted", FUNCTION), ended("proved", FUNCTION, public="c")
    assert worn(OWN, unmasks, declared) == ("probing security refuted", "bad")
    assert worn(OWN, unmasks, declared, asked=declared[0].verify)[1] == "plain"


@pytest.mark.parametrize(("outcome", "tone"), [("proved", "good"), ("unknown", "warn"), ("refuted", "bad")])
def test_unknown_is_never_a_pass(outcome, tone):
    spec, result = ended(outcome, notion="pini")
    assert Assessment.of(spec, result) == Assessment(
        verdicts={"verify": outcome}, label=f"PINI {outcome}", tone=tone
    )
    states = VERIFY.passes(result), result.is_undecided, result.is_finding
    assert states == (tone == "good", tone == "warn", tone == "bad")


def compared(base, head):
    [case] = compare_runs([as_one((*base, 1))], [as_one((*head, 2))])
    return case


BASE = {"bench": FUNCTION, "notion": "pini", "outputs": OUT}


@pytest.mark.parametrize(
    ("outcome", "changes", "words"),
    [
        ("refuted", {}, "PINI is refuted (eors r0, r1 in mix at a.c:4)"),
        ("unknown", {}, "PINI is unknown"),
        (None, {}, "the verify table is gone"),
        ("proved", {"notion": "sni"}, "the notion is SNI"),
        ("proved", {"order": 1}, "the order is 1, and was 2"),
        ("proved", {"models": "value,register,operand,result,load,store"}, "leaves out the model memory"),
        ("proved", {"public": "c"}, "c is declared public"),
        ("proved", {"outputs": [{"symbol": "w"}]}, "the output z is left out"),
        ("proved", {"bench": FUNCTION | {"secrets": [{"symbol": "x"}]}}, "the secret y is left out"),
        ("proved", {"bench": FUNCTION | {"masks": "m"}}, "m gets fresh masks"),
        ("proved", {"assumed": ["last_share"]}, "the new assumption last_share"),
    ],
)
def test_proving_less_is_a_finding(outcome, changes, words):
    case = compared(ended("proved", **BASE), ended(outcome, **BASE | changes))
    assert case.verdict == "lost_verdict"
    assert words in case.lost_verdicts["verify"]


def test_what_loses_no_proof():
    weak = ended("proved", notion="probing", order=1, models="value", assumed=["public"])
    assert compared(weak, ended("proved", assumed=["zero_words"])).verdict == "unchanged"
    assert compared(ended("refuted", notion="ni"), ended("refuted")).verdict == "unchanged"
    assert compared(ended("refuted"), ended("refuted", notion="ni")).verdict == "lost_verdict"
    assert "may be older" in compared(ended(None), ended("refuted")).lost_verdicts["verify"]
    assert {compared(ended(each), ended("unknown")).verdict for each in (None, "unknown")} == {"unknown"}


def test_an_error_of_the_prover_is_not_taken_for_the_leakage_tests():
    spec, _ = ended("proved")
    unassessed = spec, Result.of(spec, "ok", cycles=100, error="there is no symbol c")
    case = compared(ended(None), unassessed)
    assert (case.verdict, case.leak) == ("unknown", None)
    assert case.unknown == "SNI cannot be assessed: there is no symbol c"
