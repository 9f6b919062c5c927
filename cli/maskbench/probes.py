"""Which boards a command may overwrite."""

from maskbench_core.chips.boards import BoardError, ProbeChoice, probe_choices
from maskbench_core.chips.profiles import Profile, load_profile, parse_profile
from maskbench_core.errors import BadInputError
from maskbench_core.sweeps.expansion import Sweep


def board_profiles(sweep: Sweep) -> list[Profile]:
    """Of the runs that need a board."""
    files = {
        spec.profile: spec.profile_file and (sweep.blobs[spec.files[spec.profile_file]], spec.profile_file)
        for spec in sweep.runs
        if spec.runs_on.needs_board and not spec.unsupported
    }
    return [parse_profile(*file) if file else load_profile(name) for name, file in files.items()]


def own_probes(typed: list[str] | None, server: str | None) -> list[ProbeChoice]:
    if server is not None and typed:
        raise BadInputError(
            "a server's runs go to its workers' probes; give it to `maskbench worker`", key="--probe"
        )
    return [] if server is not None else probe_choices(typed)


def attached_probe(may_flash_it: bool) -> ProbeChoice:
    """Where none was named: the only one, if the user has asked for a board in so many words."""
    from maskbench_worker.targets.board.probes import NO_PROBE, attached_probes  # pyOCD is slow to import

    ids = [probe.unique_id for probe in attached_probes()]
    if not ids:
        raise BoardError(NO_PROBE, "missing")
    if len(ids) > 1 or not may_flash_it:
        choices = " or ".join(f"--probe {each}" for each in ids)
        raise BoardError(f"a run overwrites the board's flash, so say which board with {choices}", "missing")
    return ProbeChoice(ids[0])


def probes_for(
    sweep: Sweep, typed: list[str] | None, server: str | None, asked_for_board: bool
) -> list[ProbeChoice]:
    """A config may be somebody else's, so only the command line can ask for whichever board is attached."""
    choices = own_probes(typed, server)
    if not board_profiles(sweep):
        if typed and not any(spec.runs_on.needs_board for spec in sweep.runs):
            raise BadInputError("no run is on a board; add --target board", key="--probe")
        return []
    return choices if choices or server is not None else [attached_probe(asked_for_board)]
