"""A study's search alone, in this process."""

import tempfile
from contextlib import closing
from pathlib import Path

import optuna

from lbsearch.api.studies import prepare
from lbsearch.execution.tasks import Tasks, silent
from lbsearch.search.deadline import Deadline
from lbsearch.search.loop import Search
from lbsearch.search.storage import Store, sqlite_url


def search(source, **keys):
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    (study,) = prepare(source, keys, Tasks()).studies.values()
    with tempfile.TemporaryDirectory() as folder:
        store = Store(sqlite_url(Path(folder, "study.db")), "benchmark", study.space.distributions)
        with closing(store):
            Search(study, store, Tasks(), silent).run(Deadline())
