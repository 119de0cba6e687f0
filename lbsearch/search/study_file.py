"""The study file: its keys, and their defaults."""

import os
import re
import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, StrictBool

from lbsearch.errors import InputError
from lbsearch.limits import MAX_REPLICATES
from lbsearch.measurement.options import Horizons, Items, Options, Replicates, Section, Values, count, listed

MAX_TRIALS = 10**6
COMMAND_OPTIONS = ("out", "workers", "scheduler", "storage", "timeout", "patience")

_LOOSE = re.compile(
    r"""(?P<text_or_comment> "(?:\\.|[^"\\\n])*" | '[^'\n]*' | \#.* )
      | (?P<power> (?<![\w.]) \d+ [ ]* (?:\^|\*\*) [ ]* -?\d+ )
      | \xa0""",
    re.VERBOSE,
)

Names = Annotated[list[str], BeforeValidator(listed)]


class Confirm(Section):
    horizons: Horizons | None = None  # held out from the search
    values: Values | None = None  # the same, along another axis
    replicates: Annotated[int, count("replicates", 2, MAX_REPLICATES)] = 256
    finalists: Annotated[int, count("finalists", 1, 64)] = 2  # the steepest trial joins them
    informed: StrictBool = True
    learners: Items = []  # these two join the search's
    compare: Items = []


class StudyFile(Options):
    family: Any
    transforms: Names = []
    plugins: Items = []
    replicates: Replicates = 32  # in the search
    trials: Annotated[int, count("trials", 1, MAX_TRIALS)] = 40
    round_size: Annotated[int, count("round_size", 1, 4096)] = 4
    objective: str = "exponent"
    sampler: Any = "tpe"
    prune: StrictBool = True
    parameters: dict[str, Any] = {}
    confirm: Confirm = Confirm()


def read_study(path: Path) -> dict[str, Any]:
    """The file's keys, with its paths made relative to it."""
    try:
        text = path.read_text("utf-8-sig")
        keys = tomllib.loads(_LOOSE.sub(_as_toml, text))
    except OSError as error:
        hint = "" if path.suffix else ". Give a study file, or a family by --family NAME"
        raise InputError(f"cannot be read: {error.strerror}{hint}") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'it is not valid TOML: {error}. Write text in "straight quotes", paths with /, and numbers as '
            "0.5, 1e6 or 2^20"
        ) from None
    for key in COMMAND_OPTIONS:
        if key in keys:
            raise InputError(f"{key} is not a key of a study file; give it to the command as --{key}")
    if "plugins" in keys:
        keys["plugins"] = [path.parent / Path(str(file)).expanduser() for file in listed(keys["plugins"])]
    if isinstance(family := keys.get("family"), str) and re.match(r"[^:]*(/|\.npz)", family):
        keys["family"] = os.path.join(path.parent, os.path.expanduser(family))
    return keys


def _as_toml(match: re.Match[str]) -> str:
    """TOML has no bare powers, nor the no-break spaces of text that was pasted from a page."""
    return f'"{match["power"]}"' if match["power"] else match["text_or_comment"] or " "
