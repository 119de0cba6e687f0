"""The average-reward setting."""

from lbsearch.errors import InputError
from lbsearch.mdp import MDP
from lbsearch.questions.continuing import Continuing


class Average(Continuing):
    """The average reward a step, in an MDP whose diameter is about H."""

    name = "average"
    rules = ("fixed-size", "step-reward", "diameter")
    measures = ("steps", "rivals")
    words = Continuing.words | {
        "setting": "average reward",
        "value": "optimal gain",
        "random_value": "uniform policy's gain",
        "next_value": "bias",
        "total": "average reward has no total",
    }

    def check(self, mdp: MDP) -> None:
        from lbsearch.engine.diameter import communicates  # scipy would slow a worker's start

        if not communicates(mdp):
            raise InputError(
                "some state cannot reach another, so its diameter is infinite; use the episodic or the "
                "discounted setting"
            )
