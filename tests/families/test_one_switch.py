import numpy as np
import pytest

import lbsearch as lb


def tried_for(steps, horizon, switch, kappa, lump):
    """The closed-form value of trying for some steps and then harvesting, in the dense form."""
    p, good, left = kappa / horizon, (1 - lump) / horizon, horizon - switch - 0.5
    harvest, stuck = p * (lump + good * left) / (1 + p * left), np.exp(steps * np.log1p(-p))
    paid = (horizon - 1 / p) * (1 - stuck) + steps * stuck
    return lump * (1 - stuck) + good * paid + stuck * harvest * (horizon - steps)


def middle(horizon, **parameters):
    return lb.family("one-switch", **parameters).instance(horizon, 1)


@pytest.mark.parametrize(
    ("horizon", "lump", "values"),
    [
        (100, 0, [0.49748744, 0.59058492, 0.56630978]),
        (100, 0.25, [0.62437186, 0.64764623, 0.64157744]),
        (1000, 0, [0.49974987, 0.59183185, 0.56753226]),
    ],
)
def test_known_values(horizon, lump, values):
    mdp = middle(horizon, switch_time=0.5, switch_probability=2, sparsity=3 * lump)
    harvesting, trying = (lb.evaluate(mdp, lb.Policy.stationary([action, 0])) for action in (1, 0))
    assert [harvesting, lb.solve(mdp).value, trying] == pytest.approx(values, abs=1e-8)


@pytest.mark.parametrize(("switch_time", "kappa", "sparsity"), [(0.5, 2, 0), (0.1, 0.3, 0.5), (0.9, 8, 0.9)])
def test_closed_form_at_2_to_the_30(switch_time, kappa, sparsity):
    horizon = 2**30
    mdp = middle(horizon, switch_time=switch_time, switch_probability=kappa, sparsity=sparsity)
    switch, lump = round(switch_time * horizon), sparsity / (1 + kappa)
    assert lb.solve(mdp).value == pytest.approx(tried_for(switch, horizon, switch, kappa, lump), abs=1e-9)
    early = lb.Policy.piecewise([(12345678, [0, 0]), (horizon - 12345678, [1, 0])])
    assert lb.evaluate(mdp, early) == pytest.approx(
        tried_for(12345678, horizon, switch, kappa, lump), abs=1e-9
    )


@pytest.mark.parametrize("form", ["dense", "sparse"])
def test_the_switch_is_where_it_was_put_and_the_total_is_at_most_1(form):
    rng = np.random.default_rng(0)
    for switch_time, kappa, sparsity in rng.uniform([0.05, 0.2, 0], [0.95, 4, 0.9], (20, 3)):
        mdp = middle(200, form=form, switch_time=switch_time, switch_probability=kappa, sparsity=sparsity)
        policy, switch = lb.solve(mdp, 0).policy, round(200 * switch_time)
        assert [policy.at(step)[0] for step in range(200)] == [0] * switch + [1] * (200 - switch)
        assert lb.largest_total(mdp) <= 1 + 1e-12


@pytest.mark.parametrize("horizon", [256, 2**30])
def test_the_defaults_are_a_real_test(horizon):
    family = lb.family("one-switch")
    instances = [family.instance(horizon, index) for index in range(family.size(horizon))]
    best = [lb.solve(mdp).value for mdp in instances]
    # The instances with the least and the most p share no good policy, whatever it remembers: tries come
    # first, and a mixture of switch times must lose half of their summed gaps on one of the two.
    gaps = np.array(
        [
            [value - lb.evaluate(mdp, policy) for value, mdp in zip(best, instances, strict=True)]
            for steps in np.linspace(0, horizon, 257).astype(int)
            for policy in [lb.Policy.piecewise([(steps, [0, 0]), (horizon - steps, [1, 0])])]
        ]
    )
    assert (gaps[:, 0] + gaps[:, -1]).min() / 2 > family.epsilon
    assert gaps[[0, -1], 1].min() > family.epsilon  # neither stationary policy will do for the middle one
