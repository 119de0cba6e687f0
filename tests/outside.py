"""Models from other projects, whose values those projects publish or compute."""

import os
from pathlib import Path

import numpy as np
import pytest

# pymdptoolbox's forest(): wait or cut, in three ages of forest.
FOREST_P = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
FOREST_R = np.array([[0, 0], [0, 1], [4, 2]])
FROZEN_LAKE_VALUE = 0.7441902878292659  # 4x4, slippery, H = 100


def bridge_table(name):
    """The path of a table from BRIDGE (Laidlaw, Russell and Dragan 2023), which is kept elsewhere."""
    if not (folder := os.environ.get("LBSEARCH_BRIDGE_DATA")):
        pytest.skip("LBSEARCH_BRIDGE_DATA does not name a folder of BRIDGE tables")
    return Path(folder, f"{name}.npz")
