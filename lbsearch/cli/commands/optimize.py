from typing import Any

import click

from lbsearch.cli import options


@click.command("optimize")
@click.argument("study", required=False, metavar="[STUDY.toml]")
@click.option("--family", metavar="NAME", help="The family to search, with or without a study file.")
@click.option("--out", metavar="DIR", help="Where the study is kept.  [default: out/NAME]")
@click.option("--trials", metavar="N", help="Feasible trials in all.  [default: 40]")
@options.workers
@options.seed
@options.plugins
@options.as_json
def command(study: str | None, as_json: bool, **given: Any) -> None:
    """Search a family for the largest exponent of H, and confirm it.

    The same command resumes a study that was cut short.
    """
    from lbsearch.api.optimizing import default_folder, optimize
    from lbsearch.report.terminal import summary

    result = optimize(study, progress=True, **given)
    if as_json:
        click.echo(result.to_json())
    else:
        options.show(summary(result))
        click.echo(f"\nReport: {given['out'] or default_folder(study, result.family)}/report.html")
