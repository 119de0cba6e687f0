"""A plugin file whose names mean something in HTML, LaTeX, matplotlib and spreadsheets."""

import os
from dataclasses import dataclass

import lbsearch as lb
from toys import Coins, Taster


@dataclass(frozen=True)
class Awkward(Coins):
    """</p><script>document.title = "ran"</script> & $x^2$"""

    name = "<img src=x> $\\nope{$ 100%"
    horizons, held_out = (2, 4, 8), (16,)
    idle: float = lb.parameter(1.0, low=0.01, high=100.0, log=True)
    shade: str = lb.parameter("</text><b>", choices=["</text><b>", "=1 $\\nope$"])


@dataclass(frozen=True)
class Onlooker(Taster):
    """At the held-out horizon, reports on the running study that $WATCHED names."""

    name = "onlooker"

    def run(self, env, rng):
        home = os.environ.get("WATCHED")
        if home and env.horizon == 16 and not os.path.exists(f"{home}/running.html"):
            lb.write_report(home, f"{home}/running.html", export=f"{home}/running")
        yield from super().run(env, rng)


@lb.hookimpl
def lbsearch_families():
    return [Awkward]


@lb.hookimpl
def lbsearch_learners():
    return [Onlooker]
