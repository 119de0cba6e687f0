"""Improve genes by random changes. A change draws one gene again, or all those of one action.

An easy construction would crowd out one that needs several changes at once. So the best is kept for each
*niche*: the powers of H in the needle's gain, share and information, as in MAP-Elites.
"""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lbsearch.discovery.estimate import FULL, NICHES, QUICK, Goal, estimate
from lbsearch.discovery.grammar import GENES, HEAD, LAW, Shape, draw, menu_size, small_changes
from lbsearch.engine.compiling import kernel
from lbsearch.mdp import Floats, Ints

WALK = 100  # tries from one start
SLACK = 0.5  # by which a walk's score may fall below that of its start, at most
FRESH = 0.25  # the share of the walks that only draw new genes
POLISHING = 20_000  # the last tries all start from the best, and so rid it of what it does not need
TIDYING = 150  # tests of the rules, at most
CONFIRMING = 16  # tries that a full estimate costs


class Elites(NamedTuple):
    """By niche."""

    genes: Ints
    scores: Floats
    refusals: Floats  # by the rules. The more there are, the fewer candidates are put to them.

    @classmethod
    def empty(cls) -> "Elites":
        return cls(np.zeros((NICHES, GENES), np.int64), np.full(NICHES, -math.inf), np.zeros(NICHES))

    def climb(
        self,
        shape: Shape,
        goal: Goal,
        tries: int,
        rng: np.random.Generator,
        admits: Callable[[Ints], bool],
        fee: int,
    ) -> None:
        """Each call of `admits` costs `fee` tries."""
        while tries > 0:
            genes, niche, score, tries = _better(self, shape, goal, tries, rng)
            if niche >= 0 and admits(genes):
                self.genes[niche], self.scores[niche] = genes, score
                self.refusals[niche] /= 2
            elif niche >= 0:
                self.refusals[niche] += 1
            tries -= fee

    def tidy(self, shape: Shape, goal: Goal, admits: Callable[[Ints], bool]) -> None:
        """Try every smallest change to the best, since under rules a climb can test only a few.

        The slightest gains come first: they drop what is idle, where larger ones tend to break a rule.
        """
        niche, left = self.scores.argmax(), TIDYING
        while self.scores[niche] > -math.inf and left > 0:
            least = self.scores[niche] + 1e-9
            hopes = (
                one
                for one in small_changes(self.genes[niche], shape)
                if estimate(one, shape, goal, QUICK).score > least
            )
            better = {
                round(score, 9): one
                for one in hopes
                if (score := estimate(one, shape, goal, FULL).score) > least + 1e-9
            }
            for score in sorted(better)[:left]:
                left -= 1
                if admits(better[score]):
                    self.genes[niche], self.scores[niche] = better[score], score
                    break
            else:
                return


@kernel
def _better(
    elites: Elites, shape: Shape, goal: Goal, tries: int, rng: np.random.Generator
) -> tuple[Ints, int, float, int]:
    """The first genes that beat their niche's, that niche or -1, their score, and the tries that are left."""
    places = np.array([place for place in range(GENES) if menu_size(place, shape) > 1])
    filled, changed = np.flatnonzero(elites.scores > -math.inf), np.zeros(GENES, np.int64)
    while tries > 0:
        is_fresh = filled.size == 0 or (tries >= POLISHING and rng.random() < FRESH)
        start = 0 if is_fresh else filled[int(rng.random() * filled.size)]
        start = elites.scores.argmax() if tries < POLISHING else start
        walker, least = elites.genes[start].copy(), elites.scores[start] - SLACK * rng.random() ** 2
        sparsity = rng.random()
        for _ in range(WALK):
            tries -= 1
            changed = walker.copy()
            if is_fresh:
                for place in places:
                    changed[place] = draw(place, shape, sparsity, rng)
            for _ in range(1 + int(-2 * math.log(1 - rng.random()))):
                first = last = places[int(rng.random() * places.size)]
                if first >= HEAD and rng.random() < 0.5:
                    first -= (first - HEAD) % LAW
                    last = first + LAW - 1
                for place in range(first, last + 1):
                    changed[place] = draw(place, shape, sparsity, rng)
            found = estimate(changed, shape, goal, QUICK)
            if found.score > elites.scores[found.niche] + 1e-9:
                if rng.random() * (1 + (elites.refusals[found.niche] / 4) ** 2) > 1:
                    continue
                tries -= CONFIRMING
                found = estimate(changed, shape, goal, FULL)
                if found.score > elites.scores[found.niche] + 1e-9:
                    return changed, found.niche, found.score, tries
            if found.niche == start and found.score >= least:
                walker = changed
    return changed, -1, 0.0, 0
