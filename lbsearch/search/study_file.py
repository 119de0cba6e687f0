"""The study file: its keys, and their defaults."""

import tomllib
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, StrictBool

from lbsearch.errors import InputError
from lbsearch.limits import MAX_REPLICATES
from lbsearch.measurement.options import Horizons, Items, Options, Replicates, Section, Values, count, listed

MAX_TRIALS = 10**6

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
    """The file's keys, with the paths of plugins made relative to it."""
    try:
        keys = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError("it is not UTF-8 text; save it as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise InputError(
            f'it is not valid TOML: {error}. Text and powers need quotes, as in "2^20"'
        ) from None
    if "plugins" in keys:
        keys["plugins"] = [path.parent / Path(str(file)).expanduser() for file in listed(keys["plugins"])]
    return keys
