"""From a built and checked image to its leakage verdict."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from random import Random
from typing import Any

from maskbench_core import leakage_secrets
from maskbench_core.errors import BadInputError, unknown
from maskbench_core.leakage import T_TRACE_ARTIFACT, TRACES_ARTIFACT, LeakageReport, LeakageTest
from maskbench_core.leakage_cost import estimate_seconds, why_refused
from maskbench_core.profiles import Profile
from maskbench_core.profiling import PROFILE_ARTIFACT, RunProfile
from maskbench_core.specs import RunSpec
from maskbench_worker.image import Image
from maskbench_worker.leakage import abi, timing
from maskbench_worker.leakage.agreement import Witness
from maskbench_worker.leakage.campaign import Campaign
from maskbench_worker.leakage.export import export_traces
from maskbench_worker.leakage.places import Places
from maskbench_worker.leakage.simulation import CannotAssessError, NewSiteError, Simulation
from maskbench_worker.pool.pool import usable_cores
from maskbench_worker.subject import Subject, cycle_limit

#: Each thread has its own lanes of RAM, so this bounds the memory.
_MOST_THREADS = 16


def assess(
    spec: RunSpec,
    test: LeakageTest,
    subject: Subject,
    image: Image,
    profile: Profile,
    artifacts: dict[str, bytes],
) -> dict[str, Any]:
    """The leakage fields of the result. It adds to the run's `artifacts`."""
    started = time.process_time()
    try:
        with simulation_of(spec, test, subject, image, profile) as simulation:
            campaign, exported = _completed(simulation)
    except CannotAssessError as error:
        return {"error": str(error)}
    except BadInputError as error:
        # One commit's mistake must not end the tracking of those after it.
        if not spec.tracked:
            raise
        return {"error": str(error)}
    listing = RunProfile.model_validate_json(artifacts[PROFILE_ARTIFACT]).instructions
    places = Places(image, listing.addresses)
    varying = timing.dependences(
        campaign.timing, campaign.fresh_timing, campaign.threshold, test.traces, places
    )
    on_secret = [each for each in varying if each.depends_on == "secret"]
    leaks = bool(campaign.leaks or on_secret)
    if not leaks and (reason := timing.why_unaligned(campaign.timing, places)):
        return {"error": reason}
    artifacts[T_TRACE_ARTIFACT] = campaign.curves.t_trace(campaign.threshold).model_dump_json().encode()
    if exported:
        artifacts[TRACES_ARTIFACT] = exported
    report = LeakageReport(
        test=test,
        instructions=simulation.shape.steps,
        samples=simulation.shape.samples,
        tests=campaign.tests,
        max_t_by_model=campaign.curves.max_t_by_model(),
        leaks=campaign.leaks.listed(places),
        leak_count=len(campaign.leaks),
        leaking=campaign.leaks.leaking(places)
        + sorted({f"{each.function}/{each.kind}" for each in on_secret}),
        unconfirmed=campaign.leaks.unconfirmed,
        timing=varying,
        processor_seconds=round(time.process_time() - started, 2),
    )
    return {
        "verdict": "leak" if leaks else "none_found",
        "max_t": max([campaign.curves.max_t, *(abs(each.t) for each in on_secret)]),
        "threshold": campaign.threshold,
        "traces": test.traces,
        "leakage": report,
    }


@contextmanager
def simulation_of(
    spec: RunSpec, test: LeakageTest, subject: Subject, image: Image, profile: Profile
) -> Iterator[Simulation]:
    """One that the emulator has vouched for."""
    if spec.own_code:
        secrets = leakage_secrets.of_own_code(spec.own_code.function, spec.own_code.secrets, spec.shares)
    elif found := leakage_secrets.of_workload(subject.workload, Random(f"leakage {spec.seed}")):
        secrets = found
    else:
        raise CannotAssessError(f"the reference of {spec.family} does not say what its secrets are")
    entry = image.symbols[secrets.operation].address
    with Witness(image, profile, entry, cycle_limit(spec)) as witness:
        start = witness.boot(secrets.public)
        traced_entry = _address_of(image, test.within) if test.within else entry
        call = abi.Call(tuple(start.registers), entry, traced_entry, spec.rng == "zero", cycle_limit(spec))
        threads = min(usable_cores(), _MOST_THREADS)
        with Simulation(image, start, call, secrets, test, seed=spec.seed, threads=threads) as simulation:
            witness.vouch_for(simulation)
            witness.close()
            yield simulation


def _address_of(image: Image, name: str) -> int:
    """A gadget's interface is found under its bound name too: `mb_and` for `mb_and__isw`."""
    functions = {function.name: function.address for function in image.functions}
    bound = [each for each in functions if each.startswith((f"{name}__", f"{name}."))]
    if name not in functions and len(bound) != 1:
        message = (
            f"{unknown('function', name, bound or functions)}; one that is inlined cannot be traced apart"
        )
        raise BadInputError(message, key="leakage.within")
    return functions[name if name in functions else bound[0]]


def _completed(simulation: Simulation) -> tuple[Campaign, bytes | None]:
    """Starts again whenever a rare branch, such as a rejected mask, first shows late."""
    test = simulation.test
    while True:
        simulation.learn_shape()
        shape = simulation.shape
        if not shape.samples:
            cause = "has no sample under these models" if shape.steps else "is never called"
            raise CannotAssessError(f"there is nothing to test: {test.within or 'the operation'} {cause}")
        seconds = estimate_seconds(test, shape.executed, shape.steps, shape.samples)
        if reason := why_refused(test, seconds, shape.samples):
            raise BadInputError(reason, key="leakage")
        try:
            campaign = Campaign(simulation)
            campaign.run()
            return campaign, export_traces(simulation) if test.export else None
        except NewSiteError:
            continue
