"""Each learner's bonus and plan, against its paper's formula in plain numpy."""

from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import linprog

import lbsearch as lb
from lbsearch import learning
from lbsearch.env.environment import Briefing
from lbsearch_learners.rlsvi import perturb
from lbsearch_learners.ucbvi import bernstein_bonus, hoeffding_bonus
from lbsearch_learners.ucfh import interval

S, A, H, DELTA = 3, 2, 3, 0.1
# At 2^16 episodes even the published bonuses leave values below their ceilings, so every term shows.
PLAIN = [({}, 4), ({}, 2**11), ({"published": True}, 2**16)]
SETTINGS = pytest.mark.parametrize(
    ("options", "episodes"),
    [*PLAIN, ({"published": True, "dense_rewards": True}, 2**16)],
)


def environment():
    """Random moves, and random rewards of at most 2/3 a step: the bound on the total is 2."""
    rng = np.random.default_rng(1)
    laws = rng.dirichlet(np.full(2 * S, 3), (S, A))
    outcomes = [
        [[(p, i // 2, 2 / H * (i % 2) * rng.random()) for i, p in enumerate(law)] for law in row]
        for row in laws
    ]
    return lb.Environment(lb.MDP.from_outcomes(outcomes, H), Briefing(1e-3, DELTA, 0.0, 2.0))


def paused(name, options, episodes):
    """The variables of a learner's run, paused after `episodes`, and the range of its values."""
    env = environment()
    run = lb.learner(name, **options).run(env, np.random.default_rng(0))
    while env.episodes < episodes:
        next(run)
    variables = run.gi_frame.f_locals
    state = SimpleNamespace(**variables | (variables["work"]._asdict() if "work" in variables else {}))
    state.scale, state.reach = state.self.scale, H if options.get("published") else 1
    return state


def estimates(counts, last=None):
    """For each step: visits, the reward's mean and deviation, and moves; without the episode `last`."""
    n, total, squares = (x.reshape(-1, S, A).copy() for x in (counts.visits, counts.rewards, counts.squares))
    moves = counts.moves.transpose(0, 2, 1).reshape(-1, S, A, S).copy()
    for h in range(H if last else 0):
        cell, reward = (counts.layer[h], last.states[h], last.actions[h]), last.rewards[h] / counts.unit
        n[cell] -= 1
        total[cell] -= reward
        squares[cell] -= reward**2
        moves[cell][last.states[h + 1]] -= 1
    m = np.maximum(n, 1)
    deviation = np.sqrt(np.maximum(squares / m - (total / m) ** 2, 0))
    return [(n[i], (total / m)[i], deviation[i], (moves / m[..., None])[i]) for i in counts.layer]


def deviation(p, values):
    return np.sqrt((p * (values - (p @ values)[..., None]) ** 2).sum(axis=-1))


def check_step(sweep, h, q, ceiling):
    """The learner has this Q, and plays an action that is greedy for it. Returns V."""
    # The learner takes a variance as a difference of squares, whose rounding the root raises to about 1e-8.
    np.testing.assert_allclose(sweep.q[h].reshape(S, A), q, atol=1e-6)
    clipped = np.minimum(q, ceiling)
    np.testing.assert_allclose(clipped[range(S), sweep.plan.actions[h]], clipped.max(axis=1), atol=1e-6)
    np.testing.assert_allclose(sweep.values[h], clipped.max(axis=1), atol=1e-6)
    return clipped.max(axis=1)


def backwards(model):
    with np.errstate(divide="ignore", invalid="ignore"):
        yield from reversed(list(enumerate(model)))


@SETTINGS
@pytest.mark.parametrize("bonus", ["hoeffding", "bernstein"])
@pytest.mark.parametrize("per_step", [False, True])
def test_ucbvi(options, episodes, bonus, per_step):
    run = paused("ucbvi", {**options, "bonus": bonus, "per_step": per_step, "every_episode": True}, episodes)
    assert run.counts.unit == pytest.approx(2 / H if "dense_rewards" in options else 2)
    log, v = np.log(5 * S * A * run.self.max_steps / DELTA), np.zeros(S)
    for h, (n, r, sd, p) in backwards(estimates(run.counts, run.episode)):
        b = 7 * run.reach * log / np.sqrt(n)
        if bonus == "bernstein":
            b = np.sqrt(8 * log / n) * (deviation(p, v) + sd) + 14 * run.reach * log / (3 * n)
            b += np.sqrt(8 * run.reach**2 / n)
        ceiling = run.sweep.ceiling[h].reshape(S, A) if options else 1
        v = check_step(run.sweep, h, np.where(n, r + p @ v + run.scale * b, np.inf), ceiling)


def test_published_ucbvi_keeps_the_least_q_so_far():
    run = lb.learner("ucbvi", published=True).run(env := environment(), np.random.default_rng(0))
    ceiling = np.full((H, S * A), H)
    while env.episodes < 2**14:
        next(run)
        sweep = run.gi_frame.f_locals["work"].sweep
        assert (sweep.ceiling <= np.minimum(ceiling, sweep.q)).all()
        ceiling = sweep.ceiling.copy()
    assert ceiling.min() < 1


@pytest.mark.parametrize(("options", "episodes"), PLAIN)
def test_mvp(options, episodes):
    run = paused("mvp", options, episodes)
    assert run.counts.unit == 2
    visited = run.counts.visits > 0
    assert (run.frozen.visits[visited] == 2 ** np.floor(np.log2(run.counts.visits[visited]))).all()
    iota, v = np.log(24 * S**2 * A * H * (np.log2(run.self.max_steps) + 2) ** 2 / DELTA), np.zeros(S)
    for h, (n, r, _, p) in backwards(estimates(run.frozen)):
        b = 460 / 9 * deviation(p, v) * np.sqrt(iota / n) + 2 * np.sqrt(2 * r * iota / n) + 544 / 9 * iota / n
        v = check_step(run.sweep, h, np.where(n, r + p @ v + run.scale * b, np.inf), 1)


@SETTINGS
def test_ubev(options, episodes):
    run, v = paused("ubev", options, episodes), np.zeros(S)
    for h, (n, r, _, p) in backwards(estimates(run.counts, run.episode)):
        w = run.scale * np.sqrt(
            (2 * np.log(np.log(np.maximum(n, np.e))) + np.log(27 * S * A * H / DELTA)) / n
        )
        q = np.minimum(1, r + w) + np.minimum(v.max(), p @ v + np.ptp(v) * w)
        v = check_step(run.sweep, h, np.where(n, q, 1 + v.max()), run.reach)


@SETTINGS
def test_orlc(options, episodes):
    run, up, low = paused("orlc", options, episodes), np.zeros(S), np.zeros(S)
    log = np.log(26 * S * A * (H + 1 + S) / DELTA)
    for h, (n, r, _, p) in backwards(estimates(run.counts, run.episode)):
        w = np.minimum(1, np.sqrt(0.52 / n * (1.4 * np.log(np.log(np.maximum(np.e, n))) + log)))
        b = run.scale * ((1 + np.sqrt(12) * deviation(p, up)) * w + 45 * S * run.reach**2 * w**2)
        b = np.where(n, b + p @ (up - low) / H, np.inf)
        up = check_step(run.sweep, h, r + p @ up + b, min(run.reach, H - h))
        low = np.maximum(r + p @ low - b, 0)[range(S), run.sweep.plan.actions[h]]
        np.testing.assert_allclose(run.lower.values[h], low, atol=1e-6)


@SETTINGS
def test_bpi_ucbvi(options, episodes):
    run, (up, low, gap) = paused("bpi-ucbvi", options, episodes), np.zeros((3, S))
    for h, (n, r, sd, p) in backwards(estimates(run.counts, run.episode)):
        beta, star = (np.log(3 * S * A * H / DELTA) + k * np.log(8 * np.e * (n + 1)) for k in (S, 1))
        noise, rest = (deviation(p, up) + sd) * np.sqrt(star / n), run.reach**2 * beta / n
        b = np.where(n, run.scale * (3 * noise + 14 * rest) + p @ (up - low) / H, np.inf)
        g = np.where(n, run.scale * (6 * noise + 36 * rest) + (1 + 3 / H) * p @ gap, np.inf)
        up = check_step(run.sweep, h, r + p @ up + b, run.reach)
        low = np.maximum(r + p @ low - b, 0).max(axis=1)
        gap = np.minimum(g, run.reach)[range(S), run.sweep.plan.actions[h]]
        np.testing.assert_allclose([run.lower.values[h], run.gaps[h]], [low, gap], atol=1e-6)


@pytest.mark.parametrize("n", [2, 30, 1000, 10**5])
@pytest.mark.parametrize("frequency", [0, 0.001, 0.1, 0.5, 0.7, 1])
def test_ucfh_interval_is_the_hull_of_a_grid_that_meets_all_three_conditions(frequency, n):
    p, log, variance = np.linspace(0, 1, 200_001), 3.0, frequency * (1 - frequency)
    allowed = p[
        (abs(p - frequency) <= np.sqrt(log / (2 * n)))
        & (abs(p - frequency) <= np.sqrt(2 * variance * log / n) + 7 * log / (3 * (n - 1)))
        & (abs(np.sqrt(p * (1 - p)) - np.sqrt(variance)) <= np.sqrt(2 * log / (n - 1)))
    ]
    found = interval(float(frequency), float(n), log, 1.0)
    assert found == pytest.approx((allowed[0], allowed[-1]), abs=6e-6)  # the grid's spacing


def test_ucfh_plans_as_a_linear_program_does():
    run, v = paused("ucfh", {}, 2**11), np.zeros(S)
    assert (run.counts.visits < 2 * run.frozen.visits).all()
    log = np.log(6 * 2 * S * A * np.log2(S * H * 4 * H * S / (1e-3 / 2)) * S / DELTA)
    for h, (n, r, sd, p) in backwards(estimates(run.frozen)):
        q = r + run.scale * (sd * np.sqrt(2 * log / n) + 7 * log / (3 * (n - 1)))
        for cell in np.ndindex(S, A):
            limits = [interval(frequency, n[cell], log, run.scale) for frequency in p[cell]]
            q[cell] -= linprog(-v, A_eq=np.ones((1, S)), b_eq=[1], bounds=limits).fun
        v = check_step(run.sweep, h, q, 1)


def test_published_ucfh_waits_for_m_times_the_least_weight():
    run, epsilon = paused("ucfh", {"published": True}, 2**11), 1e-3 / 2
    assert not run.frozen.visits.any()
    # log2 log2 H is taken to be at least 1.
    m = 512 * S * H**2 / epsilon**2 * np.log(8 * H**2 * S**2 / epsilon) ** 2
    m *= np.log(6 * S * A * S * np.log2(4 * S**2 * H**2 / epsilon) ** 2 / DELTA)
    assert run.constants[1:] == pytest.approx((m * epsilon / (4 * H * S), S * m * H))


@pytest.mark.parametrize("options", [{}, {"published": True}])
def test_q_learning_repeats_a_plain_loop_on_the_same_noise(options):
    run, env = paused("q-learning", options, 256), environment()
    q, visits = np.full((H, S, A), float(run.reach)), np.zeros((H, S, A))
    iota = np.log(S * A * run.self.max_steps / DELTA)
    while env.episodes < 256:
        (states,), (actions,), (rewards,) = env.trajectories(
            lb.Policy.table(np.where(visits, q, np.inf).argmax(axis=2))
        )
        for h in range(H):
            cell = h, states[h], actions[h]
            visits[cell] += 1
            rate, bonus = (H + 1) / (H + visits[cell]), np.sqrt(run.reach**2 * H * iota / visits[cell])
            later = min(run.reach, q[h + 1, states[h + 1]].max()) if h + 1 < H else 0
            q[cell] = (1 - rate) * q[cell] + rate * (rewards[h] / 2 + later + run.scale * bonus)
    np.testing.assert_allclose(run.q, np.where(visits, q, np.inf))


@pytest.mark.parametrize("options", [{}, {"published": True}])
def test_rlsvi_plans_with_noise_of_the_papers_variance(options):
    run, v = paused("rlsvi", options, 64), np.zeros(S)
    for h, (_, r, _, p) in backwards(estimates(run.counts, run.episode)):
        v = check_step(run.sweep, h, r + p @ v + run.sweep.bonus[h].reshape(S, A), np.inf)
    draws, stream = np.empty((4000, H, S * A)), learning.stream(0)
    for noise in draws:
        perturb(stream, run.counts, noise, run.units, 65)
    variance = S * run.reach**3 * np.log(2 * H * S * A * 65) / (2 * (run.counts.visits + 1))
    # A deviation from 4000 draws has a relative error of 1.1%.
    np.testing.assert_allclose(draws.std(axis=0), run.scale * np.sqrt(variance), rtol=0.05)


def test_ucbvi_bonuses():
    assert hoeffding_bonus(n=4.0, log_term=3.0, horizon=10.0, scale=1.0) == 105
    assert bernstein_bonus(n=32.0, log_term=9.0, horizon=10.0, scale=2.0) == pytest.approx((3, 36.25))
