"""Histories whose sources are lists of edits, and a worker that reads its numbers from them."""

import json
import zlib
from collections import Counter, defaultdict

from backend.tests.git.repositories import CONFIG, Repo
from backend.tests.support import drain, outcome
from maskbench_backend.runner import Runner
from maskbench_backend.services import runs
from maskbench_backend.services.job_queue import StoreQueue
from maskbench_backend.tracking import findings, projects, watcher
from maskbench_backend.tracking.models import NewProject
from maskbench_core.analyses.profiling import (
    Call,
    FunctionCost,
    FunctionSize,
    FunctionSizes,
    InstructionCosts,
    RunProfile,
)

START = {name: {"cycles": 100_000, "words": 500, "code": 9000, "frame": 64} for name in "fghk"}


def measure(service, spec):
    edits = json.loads(runs.get_input(service, spec.files["src/a.c"]))
    if "broken" in edits:
        return outcome(spec, "build_failed", error="src/a.c:1: error")
    costs = defaultdict(Counter)
    for edit in edits.values():
        for name, figures in edit.items():
            costs[name].update(figures)
    costs = {name: own for name, own in costs.items() if own["cycles"]}
    total = sum(costs.values(), Counter())

    def figures(own, is_root=False):
        selves = {
            "self_cycles": own["cycles"] * (not is_root),
            "self_random_words": own["words"] * (not is_root),
        }
        return {"address": 0, "calls": 1, "cycles": own["cycles"], "random_words": own["words"], **selves}

    def call(name, own, children=()):
        counts = {"instructions": own["cycles"], "rng_wait_cycles": own["waiting"]}
        return Call(name=name, **figures(own, bool(children)), **counts, children=children)

    profile = RunProfile(
        cycles=total["cycles"],
        tree=call("bench", total, [call(*each) for each in costs.items()]),
        functions=[FunctionCost(name=name, **figures(own)) for name, own in costs.items()],
        instructions=InstructionCosts(addresses=[], cycles=[], executions=[]),
    )

    def size(name, own):
        # `shift` stands for the cycles that come from a function's address.
        contents = (
            1_000_003 * (own["cycles"] - own["shift"] - own["waiting"]) + 1009 * own["words"] + own["frame"]
        )
        return FunctionSize(name=name, code_bytes=own["code"], frame_bytes=own["frame"], contents=contents)

    sizes = [size(*each) for each in costs.items()]
    artifacts = {"profile.json": profile, "sizes.json": FunctionSizes(items=sizes)}
    return outcome(
        spec,
        artifacts={name: each.model_dump_json().encode() for name, each in artifacts.items()},
        cycles=total["cycles"],
        random_bytes=4 * total["words"],
        code_bytes=total["code"],
        stack_bytes=total["frame"],
        image_hash=str(zlib.crc32(repr(sorted(costs.items())).encode())),
    )


class Planted:
    """A watched project. An edit adds to the figures of functions, and is named by its commit's subject."""

    def __init__(self, service, folder, config=CONFIG):
        self.service, self.repo, self.edits = service, Repo(folder), {"start": START}
        self.subjects = {}
        self.commit("start", {"maskbench.toml": config})
        self.id = projects.register(service, NewProject(url=str(folder), depth=1000)).id

    def commit(self, subject, files=None):
        sha = self.repo.commit(subject, {"src/a.c": json.dumps(self.edits), **(files or {})})
        self.subjects[sha] = subject
        return sha

    def edit(self, subject, reverting=(), **functions):
        self.edits = {name: edit for name, edit in self.edits.items() if name not in reverting}
        self.edits[subject] = functions
        return self.commit(subject)

    def runner(self, worker=measure):
        return Runner(
            StoreQueue(self.service), lambda job: drain(self.service, lambda spec: worker(self.service, spec))
        )

    def sync(self, worker=measure):
        reports = watcher.sync(self.service, self.id, self.runner(worker))
        return {report.commit.subject: report for report in reports}

    def findings(self):
        return findings.list_findings(self.service, self.id, limit=1000).items

    def fates(self):
        self.sync()
        return self.stored_fates()

    def stored_fates(self):
        """By subject and metric: the subject of the commit that fixed it, or its state."""
        return {
            (each.commit.subject, each.metric or each.kind): self.subjects[each.fixed_by]
            if each.state == "fixed"
            else each.state
            for each in self.findings()
        }
