"""The ways in which a learner gets its data."""

from typing import NamedTuple


class Access(NamedTuple):
    name: str
    plays: bool  # whether the learner plays policies. If not, it has this name among its `needs`.


ONLINE, GENERATIVE = Access("online", plays=True), Access("generative", plays=False)
ACCESSES = {access.name: access for access in (ONLINE, GENERATIVE)}
