"""What a transform keeps of its base: features, the reference and the defaults."""

from dataclasses import dataclass

import numpy as np
import pytest

import lbsearch as lb
from lbsearch.measurement.feature_checks import has_features, lost_features
from lbsearch_families.bandit import Bandit
from lbsearch_families.lazy import Lazy
from lbsearch_families.macro import Macro
from lbsearch_families.shaping import Shaping
from lbsearch_families.sticky import Sticky
from lbsearch_families.unnormalised import Unnormalised


@dataclass(frozen=True)
class Same(lb.Transform):
    name = "same"

    def __post_init__(self):
        """As users write it, with no call of the parent's."""

    def instance(self, horizon, index):
        return self.base.instance(horizon, index)


@dataclass(frozen=True)
class OneAction(Same):
    name = "one-action"

    def instance(self, horizon, index):
        mdp = self.base.instance(horizon, index)
        return lb.MDP(mdp.transitions[:, :1], mdp.rewards[:, :1], horizon)


def test_an_identity_changes_no_measurement():
    def measured(name, **more):
        result = lb.measure(name, [16], parameters={"copies": 16, **more}, replicates=16, workers=1)
        return {label: one.complexity for label, one in result.horizons[0].learners.items()}

    plain = measured("linear-one-switch")
    assert "linear-elimination" in plain
    assert measured("linear-one-switch+unnormalised", **{"unnormalised.power": 0}) == plain


@pytest.mark.parametrize(
    ("transforms", "values", "dimension"),
    [
        ("unnormalised", {}, 3),
        ("macro", {"macro.repeat": 3}, 6),
        ("sticky", {}, 6),
        ("sticky", {"instances": 1}, 6),
        ("sticky+macro", {}, 12),
        ("shaping", {"shaping.potential": "random"}, 4),
        ("shaping", {"shaping.strength": 0}, 3),
        ("lazy", {"lazy.factor": 1}, 3),
    ],
)
def test_the_result_is_linear_in_the_features_that_it_gives(transforms, values, dimension):
    family = lb.family(f"simplex+{transforms}", actions=2, **values)
    mdp, features = family.instance(6, family.size(6) - 1), family.features(6)
    assert features.shape == (mdp.states, mdp.actions, dimension)
    design = features.reshape(-1, dimension)
    for phase in map(mdp.phase, range(len(mdp.phases))):
        targets = np.dstack([phase.transitions, phase.rewards]).reshape(len(design), -1)
        assert design @ np.linalg.lstsq(design, targets)[0] == pytest.approx(targets, abs=1e-12)


def test_a_users_transform_keeps_the_features_that_fit_it():
    base = lb.family("simplex")
    assert np.array_equal(Same(base=base).features(4), base.features(4))
    assert lost_features(Same(base=base)) is None
    assert not has_features(OneAction(base=base))
    assert "'one-action' drops its base's features" in lost_features(Same(base=OneAction(base=base)))


@pytest.mark.parametrize(("name", "cause"), [("lazy", "staying in place"), ("shaping", "optimal potential")])
def test_features_that_stop_being_true_are_dropped_with_the_cause(name, cause):
    assert cause in lost_features(lb.family(f"simplex+{name}+unnormalised"))
    assert lost_features(lb.family(f"bandit+{name}")) is None


def test_a_family_whose_features_are_none_has_none():
    class Featureless(Bandit):
        def features(self, horizon):
            return None

    assert not has_features(Featureless())


@pytest.mark.parametrize("transform", [Same, Lazy, Macro, Shaping, Sticky, Unnormalised])
def test_the_reference_is_transformed_as_an_instance_is(transform):
    class Referring(Bandit):
        def reference(self, horizon):
            return Bandit().instance(horizon, 2)

    family = transform(base=Referring())
    assert all(map(np.array_equal, family.reference(32).table, family.instance(32, 2).table))
    assert transform(base=Bandit()).reference(32) is None


def test_defaults_pass_through_a_transform_that_checks_its_own_fields():
    family = Same(base=lb.family("average-chain"))
    assert (family.formulation["setting"], family.horizons[0], family.epsilon) == ("average", 16, 0.02)


def test_unnormalised_takes_a_base_whose_epsilon_is_a_formula():
    family = lb.family("free-form+unnormalised", lift="coarse_epsilon")
    assert family.instance(8, 0).rewards == pytest.approx(8 * family.base.instance(8, 0).rewards)


def test_a_lock_takes_a_length_or_a_share_but_not_both():
    with pytest.raises(lb.InputError, match="length is 3, but share"):
        lb.family("combination-lock", length=3, share=0.5)
