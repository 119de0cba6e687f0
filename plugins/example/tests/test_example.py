import pytest

import lbsearch as lb


def test_all_that_the_plugin_offers_conforms():
    lb.testing.assert_conforms("example")


def test_the_best_bait_catches_a_fish_unless_every_cast_fails():
    mdp = lb.family("fishing", bites=0.5, edge=2.0).instance(horizon=1000, index=1)
    assert lb.solve(mdp).value == pytest.approx(1 - (1 - 1 / 1000) ** 1000)
