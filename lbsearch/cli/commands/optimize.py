import os
import signal
from contextlib import suppress
from typing import Any

import click

from lbsearch.cli import options

SHOW_CURSOR = b"\x1b[?25h"  # the progress bars hide it


def _interrupted(*_: Any) -> None:
    """A study is safe at every moment, so end at once: Python drops a KeyboardInterrupt in a finaliser."""
    with suppress(OSError):
        os.write(2, SHOW_CURSOR * os.isatty(2) + b"\nInterrupted. The same command goes on from here.\n")
    os._exit(1)


@click.command("optimize")
@click.argument("study", required=False, metavar="[STUDY.toml]")
@click.option("--family", metavar="NAME", help="The family to search, with or without a study file.")
@click.option("--out", metavar="DIR", help="Where the study is kept.  [default: out/NAME]")
@click.option("--trials", metavar="N", help="Feasible trials in all.  [default: 40]")
@click.option("--timeout", metavar="10h", help="End the search in time to confirm and report by then.")
@options.seed
@options.workers
@click.option("--scheduler", metavar="ADDRESS", help="Run the work on a dask.distributed cluster.")
@click.option("--storage", metavar="URL", help="Keep the trials in PostgreSQL.  [default: DIR/study.db]")
@options.patience
@click.option("--confirm-only", is_flag=True, help="Confirm the stored trials again, without searching.")
@click.option("--confirm-horizons", metavar="2^34,2^38", help="More held-out horizons.")
@options.replicates("--confirm-replicates")
@options.learners("--confirm-learner", "confirm_learners", help="One more learner.")
@options.learners("--confirm-compare", help="One more, that is never the best.")
@options.plugins
@options.as_json
def command(study: str | None, as_json: bool, **given: Any) -> None:
    """Search a family for the largest exponent of H, and confirm it.

    The same command resumes a study that was cut short, and more --trials extend it.
    """
    previous = signal.signal(signal.SIGINT, _interrupted)
    try:
        from lbsearch.api.optimize import default_folder, optimize
        from lbsearch.report.terminal import summary

        result = optimize(study, progress=True, **given)
    finally:
        signal.signal(signal.SIGINT, previous)
    if as_json:
        click.echo(result.to_json())
    else:
        options.show(summary(result))
        click.echo(f"\nReport: {given['out'] or default_folder(study, result.family)}/report.html")
