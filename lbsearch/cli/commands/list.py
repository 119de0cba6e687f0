import json
import textwrap

import click

from lbsearch.cli import options


@click.command("list")
@options.plugins
@options.as_json
def command(plugins: tuple[str, ...], as_json: bool) -> None:
    """Show the families, learners and other plugins, with their parameters."""
    from lbsearch.api.by_name import catalogue
    from lbsearch.plugin.fields import as_text

    listed = catalogue(plugins)
    if as_json:
        click.echo(json.dumps(listed, indent=2))
        return
    for problem in listed.pop("problems"):
        click.echo(f"Warning: {problem}", err=True)
    for heading, entries in listed.items():
        click.secho(f"{heading.capitalize()}\n", bold=True)
        for entry in entries:
            click.secho(f"  {entry['name']}", bold=True)
            click.echo(textwrap.fill(entry["summary"], 100, initial_indent="    ", subsequent_indent="    "))
            for name, field in entry["parameters"].items():
                searched = f"  ({field['range']})" if field["range"] else ""
                click.echo(f"      {name} = {as_text(field['default'])}{searched}")
        click.echo()
