import click


@click.command("report")
@click.argument("folders", nargs=-1, required=True, metavar="DIR...")
@click.option("--out", metavar="FILE.html", help="[default: DIR/report.html, or comparison.html for several]")
@click.option("--export", metavar="DIR", help="Also write PDF figures, a LaTeX table and CSV files here.")
def command(folders: tuple[str, ...], out: str | None, export: str | None) -> None:
    """Rebuild a study's report from what it stored, or compare several.

    It needs no plugin and measures nothing. While a search runs, it shows the trials so far.
    """
    from lbsearch.api.reporting import write_report

    for file in write_report(folders, out, export):
        click.echo(file)
