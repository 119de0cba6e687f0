import json

import click

from lbsearch.cli import options


@click.command("verify")
@click.argument("file")
@options.as_json
def command(file: str, as_json: bool) -> None:
    """Check a certificate in exact arithmetic. The exit status is 1 if it is rejected."""
    from lbsearch.api.verify import verify
    from lbsearch.certificates import checker, statement

    try:
        document = verify(file)
    except checker.Rejected as error:
        if as_json:
            click.echo(json.dumps({"verified": False, "reason": str(error)}, indent=1))
        raise click.ClickException(f"{file} is rejected: {error}") from None
    if as_json:
        click.echo(json.dumps({"verified": True} | statement.summary(document), indent=1))
    else:
        click.echo(f"Verified, for the models in the file.\n{statement.text(document)}")
