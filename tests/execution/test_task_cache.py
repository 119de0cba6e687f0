import math
import sqlite3
import zlib
from contextlib import closing

import numpy as np
import pytest

from lbsearch.execution.task_cache import TaskCache
from lbsearch.measurement.estimate import Estimate
from lbsearch.measurement.seeds import Seeds


def test_values_come_back_exactly(tmp_path):
    array, rows = (
        np.random.default_rng(0).random(1000),
        [{"a": 2**200, "b": np.int64(3), "c": None, "d": math.inf}],
    )
    kind = tuple[Seeds, list[float], Estimate]
    plain = Seeds(2**64, (1, 2), 3), [0.1 + 0.2, math.inf, 5e-324]
    TaskCache(tmp_path / "tasks.db").put("key", kind, (*plain, Estimate(array, 1 / array, "work", [], rows)))
    *found, estimate = TaskCache(tmp_path / "tasks.db").get("key", kind)
    assert tuple(found) == plain and type(found[0]) is Seeds
    assert np.array_equal(estimate.complexity, array) and np.array_equal(estimate.coefficient, 1 / array)
    assert estimate.replicates == rows and estimate.limit == "work" and math.isnan(estimate.gap)


@pytest.mark.parametrize("text", ['{"key": ["record", "pathlib", "Path", {}]}', '{"other": [1, [], 2]}', "{"])
def test_what_is_not_of_the_type_and_key_that_are_asked_for_is_missing(tmp_path, text):
    cache = TaskCache(tmp_path / "tasks.db")
    cache.put("key", Seeds, Seeds(1, (), 2))
    assert cache.get("key", Seeds) == (1, (), 2)
    with closing(sqlite3.connect(tmp_path / "tasks.db")) as database, database:
        database.execute("UPDATE tasks SET value = ?", (zlib.compress(text.encode()),))
    assert cache.get("key", Seeds) is None
