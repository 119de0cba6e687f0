import json

import click

from lbsearch.cli import options


@click.command("verify")
@click.argument("file")
@options.plugins
@options.as_json
def command(file: str, plugins: tuple[str, ...], as_json: bool) -> None:
    """Check a theorem or a certificate in exact arithmetic. The exit status is 1 if it is rejected.

    A certificate's models are compared with the family that it names, if installed or given by --plugin.
    """
    from lbsearch.api.verify import verify
    from lbsearch.certificates import checker, statement

    try:
        found = verify(file, plugins=plugins)
    except checker.Rejected as error:
        if as_json:
            click.echo(json.dumps({"verified": False, "reason": str(error)}, indent=1))
        raise click.ClickException(f"{file} is rejected: {error}") from None
    found = found if "statement" in found else statement.without_proof(found)
    if as_json:
        click.echo(json.dumps({"verified": True} | found, indent=1))
    else:
        click.echo(
            f"Verified.\n{found['statement']}" if "statement" in found else statement.verified_text(found)
        )
