"""The errors that lbsearch raises on purpose, and the wording that they share."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(ValueError):
    """Input that cannot be used. The command line prints the message and exits with status 2."""


class Infeasible(InputError):
    """Raised by a family whose parameters describe no MDP. A search skips such parameters."""

    def __init__(self, message: str = "no reason given", reason: str | None = None):
        super().__init__(message)
        self.reason = reason or message  # the family's own words, by which a search counts these


class TooLarge(InputError):
    """Work past one of the stated limits."""


class Undefined(InputError):
    """A measure that this MDP does not have, such as the diameter of a stage-dependent one."""


class NoCertificate(InputError):
    """No lower bound could be certified. The message says which condition failed."""


class NotProved(Exception):
    """No theorem was proved, which does not make it false. The message says which step failed, and where."""


class PluginError(RuntimeError):
    """A family or learner failed while it ran. It never counts as evidence of hardness."""


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest one if there is any."""
    names = sorted(known)
    nearest = get_close_matches(name, names, n=1)
    hint = f"did you mean {nearest[0]!r}?" if nearest else f"choose from: {', '.join(names) or '(none)'}"
    return InputError(f"unknown {kind} {name!r}; {hint}")
