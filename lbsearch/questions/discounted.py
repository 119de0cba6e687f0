"""The discounted setting."""

from lbsearch.questions.continuing import Continuing


class Discounted(Continuing):
    """The discounted reward of one trajectory without end, with gamma = 1 - 1/H."""

    name = certified_as = "discounted"
    rules = ("total-reward", "fixed-size", "coarse-epsilon")
    measures = ("total", "steps", "rivals")
    words = Continuing.words | {
        "setting": "discount 1 - 1/H",
        "value": "optimal discounted value v*",
        "random_value": "uniform policy's discounted value",
        "largest_total": "largest total reward of the first H steps",
    }

    def discount(self, horizon: int) -> float:
        return 1 - 1 / horizon

    def value_scale(self, horizon: int) -> float:
        return horizon
