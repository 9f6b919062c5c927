from maskbench_core.analyses.profiling import Call, InstructionCosts, RunProfile, components, function_costs


def call(name, own, *children, words=0):
    return Call(
        name=name,
        address=sum(name.encode()),
        calls=1,
        cycles=own + sum(child.cycles for child in children),
        self_cycles=own,
        random_words=words + sum(child.random_words for child in children),
        self_random_words=words,
        instructions=0,
        rng_wait_cycles=0,
        children=list(children),
    )


TREE = call(
    "decapsulate",
    1,
    call("sample", 10, call("b2a.constprop.0", 100, call("and", 200, words=3), call("sample_tail", 20))),
    call("b2a", 1000, words=2),
    call("copy", 4),
)
PROFILE = RunProfile(
    cycles=TREE.cycles,
    tree=TREE,
    functions=function_costs(TREE),
    instructions=InstructionCosts(addresses=[], cycles=[], executions=[]),
)


def summary(parts):
    return [(part.name, part.cycles, part.random_bytes, *summary(part.parts)) for part in parts]


def test_components_nest_and_every_level_adds_up():
    assert summary(components(PROFILE, {"sampler": ["sample*"], "B2A": ["b2a"], "unused": ["ntt"]})) == [
        ("B2A", 1000, 8),
        ("sampler", 330, 12, ("B2A", 300, 12), ("other", 30, 0)),
        ("other", 5, 0),
    ]


def test_the_first_declaration_that_matches_wins():
    assert summary(components(PROFILE, {"first": ["copy"], "second": ["c*"]}))[0] == ("first", 4, 0)


def test_a_function_includes_its_clones():
    cost = PROFILE.function("b2a")
    assert (cost.calls, cost.cycles, cost.self_cycles, cost.random_words) == (2, 1320, 1100, 5)
