import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

import numpy as np

import lbsearch as lb
from lbsearch import learning
from lbsearch.learning import PROBE_GAIN, Arena, Contrasts, Floats, Ints, Plan, Table, kernel

EVIDENCE = 1.0  # nats that a batch is expected to show at least


@dataclass(frozen=True)
class Informed(lb.Learner):
    """Knows the family's instances, and plays and recommends the optimal policy of the likeliest.

    Its rival is the likeliest instance in which that policy is not epsilon-optimal. Where another policy
    tells the two apart far sooner, it plays that one. It shows what the family costs once nothing else must
    be learnt, and never counts as the best learner.
    """

    name = "informed"
    needs = ("candidates",)

    def run(self, env: lb.Environment, rng: np.random.Generator) -> Iterator[lb.Policy]:
        models = list(env.candidates)
        contrasts, size = learning.contrasts(models), len(models)
        solution = cache(lambda i: lb.solve(models[i], env.epsilon / 64))

        @cache
        def contest(leader: int, rival: int) -> tuple[Plan, float] | None:
            """What to play, and its nats an episode. None if the leader's policy suits the rival too."""
            own, good_enough = solution(leader).policy.plan, solution(rival).value - env.epsilon
            suits, probe, probing, rate = _contest(
                models[leader].table, models[rival].table, own, good_enough
            )
            return None if suits else (probe if probing else own, rate)

        def choose(leader: int) -> tuple[Plan, int, int]:
            """A plan, its batch, and the episodes for which it stands while this instance leads."""
            own = solution(leader).policy.plan
            # The threshold grows, so that even a very unlucky truth is looked at again.
            for rival in _plausible(scores, 2 * math.log(size * (1 + env.episodes) / env.delta)).tolist():
                if rival != leader and (found := contest(leader, rival)):
                    plan, rate = found
                    batch = math.ceil(min((EVIDENCE - scores.item(rival) / 4) / rate, 1 + env.episodes))
                    # The leader's own policy bears on other rivals too, so it is reviewed only now and then.
                    return plan, batch, max(4 * batch, followed[leader]) if plan is own else batch
            return own, 1 + env.episodes, 1 + env.episodes

        ties = rng.random(size) * 1e-9  # the order of the candidates must not help
        scores, leader = ties.copy(), int(ties.argmax())
        choices: dict[int, tuple[Plan, int, int]] = {}
        followed, left = [0] * size, [0] * size
        while True:
            until = env.next_checkpoint
            while (spent := env.episodes) < until:
                if left[leader] <= 0:
                    choices[leader] = choose(leader)
                    left[leader] = choices[leader][2]
                plan, batch, _ = choices[leader]
                stop = min(until, spent + left[leader])
                successor = _follow(env.arena, contrasts, ties, scores, leader, plan, batch, stop)
                left[leader] -= env.episodes - spent
                followed[leader] += (env.episodes - spent) * (plan is solution(leader).policy.plan)
                leader = successor
            yield solution(leader).policy


@kernel
def _follow(
    arena: Arena,
    models: Contrasts,
    ties: Floats,
    scores: Floats,
    leader: int,
    plan: Plan,
    batch: int,
    stop: int,
) -> int:
    """Play in batches until the budget `stop`, or until another instance leads. Returns the leader."""
    best = leader
    while best == leader and learning.spent(arena) < stop:
        learning.play(arena, plan, min(batch, stop - learning.spent(arena)))
        fresh = learning.log_likelihoods(models, learning.tally(arena))
        for i in range(scores.size):
            scores[i] = fresh[i] + ties[i]
        for i in range(scores.size):
            best = i if scores[i] > scores[best] else best
    return best


def _plausible(scores: Floats, threshold: float) -> Ints:
    """The instances within `threshold` nats of the leader, the likeliest first."""
    return (-scores).argsort()[: np.count_nonzero(scores > -threshold)]


@kernel
def _contest(leader: Table, rival: Table, own: Plan, good_enough: float) -> tuple[bool, Plan, bool, float]:
    if learning.plan_value(rival, own) >= good_enough:
        return True, own, False, 0.0
    plan, distance, probing = learning.separating_plan(learning.overlap(leader, rival), own, PROBE_GAIN)
    # Between close laws, the Kullback-Leibler divergence is four times this distance.
    return False, plan, probing, max(4 * distance, 1e-15)
