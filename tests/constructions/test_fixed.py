import cloudpickle
import numpy as np
import pytest

import lbsearch as lb
from lbsearch.constructions.single_mdp import fixed_family

QUICK = {"learners": ["certainty-equivalence"], "replicates": 10, "workers": 1}


def two_arms(best=1.0):
    return lb.MDP([[[1], [1]]], [[0, best]], horizon=4)


def test_phases_stretch_in_proportion():
    family = fixed_family(lb.MDP.concatenate([two_arms().with_horizon(1), two_arms(2)]), "two phases")
    family = cloudpickle.loads(cloudpickle.dumps(family))
    assert family.horizons == (5, 10, 20, 40)
    assert (family.phases(10), lb.solve(family.instance(10, 0)).value) == ([2, 8], 18)
    with pytest.raises(lb.Infeasible, match="no step"):
        family.instance(4, 0)


def test_normalising_keeps_the_total_at_one():
    plain, normalised = (lb.inspect(two_arms(), 2**30, parameters={"normalise": on}) for on in (False, True))
    assert (plain.value, plain.assumptions["total_reward"]) == (2**30, False)
    assert (normalised.value, normalised.assumptions["total_reward"]) == (1, True)


def test_a_file_takes_transforms_and_may_have_a_plus_in_its_name(tmp_path):
    two_arms().save(path := tmp_path / "a+b.npz")
    assert lb.inspect(path).value == 4
    assert lb.inspect(f"{path}+sticky").states > 1


def test_a_file_without_a_horizon_is_measured_but_not_inspected_without_one(tmp_path):
    np.savez(path := tmp_path / "arms.npz", transitions=[[-1, -1]], rewards=[[0, 1]])
    assert [row.horizon for row in lb.measure(path, **QUICK).horizons] == [16, 32, 64, 128]
    with pytest.raises(lb.InputError, match="no horizon"):
        lb.inspect(f"{path}+sticky")


def test_a_folder_finds_its_file_from_anywhere_until_the_file_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    two_arms().save("arms.npz")
    lb.measure("arms.npz", parameters={"normalise": True}, out="study", **QUICK)
    monkeypatch.chdir("study")
    assert lb.inspect(tmp_path / "study").value == 1
    two_arms(2).save("../arms.npz")
    with pytest.raises(lb.InputError, match="has changed"):
        lb.inspect(tmp_path / "study")
