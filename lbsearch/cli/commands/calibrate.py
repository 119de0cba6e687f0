import json
from typing import Any

import click

from lbsearch.cli import options


@click.command("calibrate")
@click.option("--learner", metavar="NAME[:OPTION=VALUE]", help="Show what exponent this learner adds.")
@click.option("--only", default="", metavar="TEXT", help="Run the row of this name, or those that hold it.")
@click.option("--full", is_flag=True, help="Four times the replicates, and every row that --learner fits.")
@options.seed
@options.workers
@options.plugins
@options.as_json
def command(as_json: bool, **given: Any) -> None:
    """Measure the exponents that theory knows, and show expected against measured."""
    from lbsearch.api.calibrate import calibrate
    from lbsearch.report.terminal import calibration

    rows = calibrate(progress=True, **given)
    if as_json:
        click.echo(json.dumps(rows, indent=2))
    else:
        options.show(calibration(rows))
