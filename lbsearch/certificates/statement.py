"""A certificate's claim in words: for the terminal, and as a proposition for a paper."""

import re
from decimal import ROUND_FLOOR, Context
from typing import Any

from lbsearch.limits import power_text

COST_NAMES = {"kl": "KL divergence", "hellinger": "squared Hellinger distance", "tv": "total variation"}
REFERENCE_NAMES = {
    "offered": "the family's own reference model",
    "commonest": "the model with the instances' most common law in each cell",
    "mean": "the model with the instances' mean law in each cell",
}
ESCAPES = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}


def rounded_down(bound: float, digits: int = 6) -> str:
    """Never more than was proved."""
    return f"{float(Context(prec=digits, rounding=ROUND_FLOOR).create_decimal(bound)):.6g}"


def summary(file: dict[str, Any]) -> dict[str, Any]:
    """The claim without its models and proofs."""
    bound, episodes = file[file["unit"]], file.get("episodes")
    if (file["setting"], file["unit"]) == ("episodic", "steps"):
        episodes = bound / file["horizon"]
    claim = {key: file[key] for key in file if key not in ("laws", "alternatives", "separation", "phases")}
    return claim | {"bound": bound, "episodes": episodes, "alternatives": len(file["alternatives"])}


def text(file: dict[str, Any]) -> str:
    count, reference = len(file["alternatives"]), _reference(file)
    if file["case"] == "A":
        correct = f"on {reference} and on {count} more of the {file['size']} instances"
    elif file["scope"] == "average":
        correct = f"on average over all {count} instances"
    else:
        correct = f"on each of {count} of the {file['size']} instances"
    setting = " = 1/(1 - discount)" if file["setting"] == "discounted" else ""
    lines = [
        f"{_family(file)} at H = {power_text(file['horizon'])}{setting}",
        f"Every algorithm needs a budget of at least {rounded_down(file[file['unit']])} {_unit(file)}",
        f"to return a {file['epsilon']:g}-optimal policy with probability 1 - {file['delta']:g}, {correct}.",
        f"Scope: {file['scope']}. Case {file['case']}, by {COST_NAMES[file['cost']]} from {reference}.",
        "This holds at this horizon. It proves no exponent.",
    ]
    return "\n".join(lines)


def latex(file: dict[str, Any]) -> str:
    count, horizon = len(file["alternatives"]), _math(power_text(file["horizon"]))
    models = "$M_1$" if count == 1 else rf"$M_1, \dots, M_{{{count}}}$"
    listed = "the instances" if count == file["size"] else f"{count} of the {file['size']} instances"
    if file["setting"] == "discounted":
        setting = rf"discount $\gamma = 1 - 1/{horizon}$"
    else:
        setting = f"horizon $H = {horizon}$"
    if file["case"] == "A":
        correct = f"on $M_0$ and on {'' if count == 1 else 'each of '}{models}"
    elif file["scope"] == "average":
        correct = f"on an instance drawn uniformly from {models}"
    else:
        correct = f"on each of {models}"
    bound, unit = _math(rounded_down(file[file["unit"]])), _unit(file)
    stopping = (
        f"If it chooses when to stop, the expected number that it uses on $M_0$ is at least ${bound}$."
        if file["setting"] == "episodic" or file["unit"] != "steps"
        else ""
    )
    lines = [
        r"\begin{proposition}",
        f"Let {models} be {listed} of the family " + rf"\texttt{{{_escaped(_family(file))}}},",
        f"with $S = {file['states']}$ states, $A = {file['actions']}$ actions and {setting}.",
        f"Let $M_0$ be {_reference(file)}.",
        rf"Let $\varepsilon = {_math(repr(file['epsilon']))}$ and $\delta = {_math(repr(file['delta']))}$.",
        "Consider any algorithm, possibly randomised and adaptive, that depends on the MDP only through the",
        "states and rewards that it observes, and returns a policy, which may randomise and have memory.",
        r"Suppose that the policy is $\varepsilon$-optimal from the initial law with probability at least",
        rf"$1 - \delta$ {correct}.",
        rf"If the algorithm always uses at most $K$ {unit}, then $K \ge {bound}$.",
        stopping,
        r"\end{proposition}",
        r"\begin{proof}",
        f"By a change of measure from $M_0$ in {COST_NAMES[file['cost']]}. {_condition(file)}",
        "This and the bound on the information are planning problems, whose solutions the accompanying",
        r"certificate states and \texttt{lbsearch verify} checks in exact arithmetic.",
        r"\end{proof}",
    ]
    return "\n".join(filter(None, lines))


def _condition(file: dict[str, Any]) -> str:
    if file["case"] == "A":
        return r"No policy is $\varepsilon$-optimal both in $M_0$ and in another of the models."
    good = file["separation"].get("good", 1)
    return rf"No policy is $\varepsilon$-optimal in more than {good} of the instances."


def _family(file: dict[str, Any]) -> str:
    settings = ", ".join(f"{name}={value}" for name, value in file["parameters"].items() if value is not None)
    name = f"{file['family']}({settings})" if settings else file["family"]
    return "".join(mark if mark.isprintable() else " " for mark in name)  # a label cannot forge a line


def _reference(file: dict[str, Any]) -> str:
    return REFERENCE_NAMES.get(file["reference"], f"instance {file['reference']}")


def _unit(file: dict[str, Any]) -> str:
    if file["unit"] == "queries":
        return "queries to a generative model"
    if file["setting"] == "discounted":
        return "steps of one trajectory"
    return "steps of whole episodes" if file["unit"] == "steps" else "episodes"


def _math(number: str) -> str:
    number = re.sub(r"e\+?(-?)0*(\d+)", r" \\times 10^\1\2", number)
    return re.sub(r"\^(-?\d+)", r"^{\1}", number)


def _escaped(name: str) -> str:
    return re.sub(r"[\\~^#$%&_{}]", lambda mark: ESCAPES.get(mark[0], "\\" + mark[0]), name)
