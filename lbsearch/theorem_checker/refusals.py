"""The ways in which a check ends without a theorem."""


class Refusal(Exception):
    """Nothing was proved."""


class Slip(Refusal):
    """A construction or a formula cannot be read."""


class Unproved(Refusal):
    """A condition of the proof does not hold, or the sign test cannot show that it does."""


class Oversize(Refusal):
    """A file or a formula is past a limit, so it is neither accepted nor rejected."""


def require(condition: object, failure: str) -> None:
    if not condition:
        raise Unproved(failure)
