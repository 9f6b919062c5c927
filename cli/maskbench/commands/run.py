"""`maskbench run`."""

from maskbench.options import SweepOptions, with_option_groups


@with_option_groups()
def command(options: SweepOptions) -> None:
    # Late, so that help and a mistyped option wait for none of it, and a dry run for no more than it needs.
    from maskbench.selection import select_sweep
    from maskbench.views.sweeps import show_plan, show_results

    config, sweep = select_sweep(options.what, options.config_keys())
    if options.dry_run:
        show_plan(sweep, options.as_json)
        return
    from maskbench import designs, runners

    if options.verilog:
        designs.prepare_folder(options.verilog, sweep)
    report = runners.run_sweep(
        config, sweep, probes=options.probes, asked_for_board=bool(options.target), **options.of_the_job()
    )
    show_results(report.results, options.as_json, options.components)
    if options.verilog:
        designs.save_designs(report.results, options.verilog, options.server)
    runners.finish(report)
