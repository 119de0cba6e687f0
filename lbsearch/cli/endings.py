"""How a command ends early: by Ctrl-C, or without a proof."""

import json
import os
import signal
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import click

from lbsearch.errors import NotProved

SHOW_CURSOR = b"\x1b[?25h"  # the progress bars hide it


@contextmanager
def resumable() -> Iterator[None]:
    previous = signal.signal(signal.SIGINT, _interrupted)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, previous)


def _interrupted(*_: Any) -> None:
    """A study is safe at every moment, so end at once: Python drops a KeyboardInterrupt in a finaliser."""
    with suppress(OSError):
        os.write(2, SHOW_CURSOR * os.isatty(2) + b"\nInterrupted. The same command goes on from here.\n")
    os._exit(1)


@contextmanager
def proving(as_json: bool) -> Iterator[None]:
    try:
        yield
    except NotProved as error:
        if as_json:
            click.echo(json.dumps({"proved": False, "reason": str(error)}, indent=1))
        raise click.ClickException(str(error)) from None
