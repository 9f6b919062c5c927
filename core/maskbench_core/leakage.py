"""A leakage test and what it found. docs/leakage.md defines the models and the statistics."""

from typing import Literal, get_args

from maskbench_core.hardware_probing import ProbingReport
from maskbench_core.model import Record

FirmwareModel = Literal["value", "register", "operand", "result", "load", "store", "memory"]
#: Of the rtl target: t-tests of its flip-flops' toggles, and the exact check with glitch-extended probes.
HardwareModel = Literal["toggle", "glitch"]
Model = Literal[FirmwareModel, HardwareModel]
Classes = Literal["fixed-random", "fixed-fixed"]
Fixed = Literal["zero", "drawn"]
Verdict = Literal["leak", "none_found"]
TimingKind = Literal["branch", "address", "division", "condition"]

#: In the order of the native tracer's.
MODELS: tuple[Model, ...] = get_args(FirmwareModel)
HARDWARE_MODELS: tuple[Model, ...] = get_args(HardwareModel)
#: Changes whenever the same test of the same image may give other t-values.
LEAKAGE_VERSION = "1"
T_TRACE_ARTIFACT = "t-trace.json"
TRACES_ARTIFACT = "traces.npz"

MIN_TRACES = 200
#: Beyond this, a class's sum of squares could leave 32 bits.
MAX_TRACES = 8_000_000
MAX_TEST_ORDER = 3
MAX_WINDOW = 5000
MAX_NOISE = 1000
MAX_EXPORT_BYTES = 80 << 20
MAX_LISTED_LEAKS = 300


class LeakageTest(Record):
    #: Of both classes together.
    traces: int = 10_000
    #: Every order up to this one is tested.
    test_order: int = 1
    models: list[Model] = list(MODELS)
    #: From order 2, pairs of samples at most this many instructions apart are tested. 0 tests none.
    window: int = 20
    #: The standard deviation of Gaussian noise, in bits.
    noise: float = 0.0
    classes: Classes = "fixed-random"
    #: The secret of the first class.
    fixed: Fixed = "zero"
    #: Traces only calls of this function.
    within: str | None = None
    #: Keeps the traces as an artifact.
    export: bool = False
    #: A test that is estimated to take more processor time is refused.
    max_seconds: int = 3000
    #: A control for the model `glitch`: the registers of this kind or path are taken out for the check.
    without_register: str | None = None

    @property
    def is_partial(self) -> bool:
        has_all = "toggle" in self.models or set(MODELS) <= set(self.models)
        return bool(self.within or self.noise or not has_all)

    @property
    def is_bivariate(self) -> bool:
        return self.test_order >= 2 and self.window > 0


class Place(Record):
    """An instruction. In hardware it is a clock, and `function` names the instances at work in it."""

    address: int
    text: str
    function: str | None
    file: str | None
    line: int | None


class Probe(Place):
    """What one model sees of an instruction."""

    model: Model
    #: The register, port or bus.
    part: str
    #: For a transition, the instruction that left what was there before.
    earlier: Place | None = None


class Leak(Probe):
    """A probe whose samples passed the threshold, and passed it again on fresh traces."""

    #: The lowest at which it shows.
    order: int
    #: For a bivariate leak, the earlier sample of the pair.
    paired_with: Probe | None = None
    #: The largest in size, and the same sample's on the fresh traces.
    t: float
    fresh_t: float
    #: How many executions of the instruction leak, and how many instructions precede the strongest.
    executions: int
    step: int


class TimingDependence(Place):
    """An instruction whose branch, address or duration differs between traces."""

    kind: TimingKind
    #: Only `secret` is a leak. `mask` means fresh randomness alone, as in rejection sampling.
    depends_on: Literal["secret", "share", "mask"]
    t: float
    executions: int


class LeakageReport(Record):
    version: str = LEAKAGE_VERSION
    test: LeakageTest
    #: Of one trace.
    instructions: int
    samples: int
    #: The number of t-tests that the threshold allows for.
    tests: int
    #: The largest |t| by model, of the univariate tests.
    max_t_by_model: dict[Model, float]
    #: The strongest first. `leak_count` includes those left out.
    leaks: list[Leak]
    leak_count: int
    #: Every `function/model` with a leak, for telling a new one from those known.
    leaking: list[str]
    #: Tests that passed the threshold, but not on fresh traces.
    unconfirmed: int
    timing: list[TimingDependence]
    #: Under the model `glitch`.
    probing: ProbingReport | None = None
    processor_seconds: float


class TCurve(Record):
    #: A model, or `pairs` for the bivariate test.
    name: str
    order: int
    #: For each point, the t that is largest in size.
    t: list[float]


class TTrace(Record):
    """The t-values over one call. A point covers `stride` instructions, and keeps their peak."""

    stride: int
    threshold: float
    #: For each point, the instruction with the largest |t|.
    addresses: list[int]
    curves: list[TCurve]


class Badge(Record):
    """The gravest verdict on an image, or its most searching quiet test."""

    run_id: int
    verdict: Verdict
    #: The lowest that leaks, or the highest tested.
    order: int
    zero_masks: bool
    test: LeakageTest

    @property
    def label(self) -> str:
        if self.verdict == "leak":
            return f"leaks at order {self.order}"
        return f"none found to order {self.order}{' (partial test)' if self.test.is_partial else ''}"
