"""Against a real PostgreSQL server, from Debian's package."""

import os
import shutil
import socket
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import optuna
import pytest

from tiny_study import contents, run, unbroken

PASSWORD = "s3cret"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def server():
    """HOST:PORT/DATABASE of a throw-away server, which asks the user `ann` for her password."""
    if not (found := sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))):
        pytest.skip("PostgreSQL's server is not installed: apt-get install postgresql")
    user, port = "postgres" if os.geteuid() == 0 else None, free_port()  # it refuses to run as root
    with TemporaryDirectory() as folder:

        def call(program, *arguments):
            command = [found[-1].with_name(program), "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True)

        Path(folder, "password").write_text(f"{PASSWORD}@/x")
        if user:
            shutil.chown(folder, user)
        call("initdb", "-U", "ann", "--pwfile=password", "--auth=scram-sha-256", "--no-sync", "-E", "UTF8")
        call("pg_ctl", "start", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -F")
        yield f"127.0.0.1:{port}/postgres"
        call("pg_ctl", "stop", "-m", "immediate")


def test_postgresql_keeps_the_study_and_the_password_goes_nowhere(study, server, caplog):
    url = f"postgresql://ann:{PASSWORD}%40%2Fx@{server}"
    printed = run(study, "--storage", url, "--trials", 5).output
    printed += run(study, "--storage", url, "--seed", 1, "--trials", 1, "--out", "out/other").output
    shutil.rmtree("out/study")  # the database alone is enough to go on
    printed += run(study, "--storage", f"postgres://ann@{server}?password={PASSWORD}%40%2Fx").output
    assert Path("out/study/result.json").read_text() == unbroken()
    assert not Path("out/study/study.db").exists()

    storage = optuna.storages.RDBStorage(url.replace("postgresql", "postgresql+psycopg"))
    studies = [
        optuna.load_study(study_name=name, storage=storage) for name in optuna.get_all_study_names(storage)
    ]
    assert sorted(sum(trial.value is not None for trial in one.trials) for one in studies) == [1, 10]
    storage.engine.dispose()
    assert PASSWORD not in printed + caplog.text
    assert not any(PASSWORD.encode() in content for content in contents("out").values())


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("postgresql://ann:{password}@{server}", "password authentication failed"),
        ("postgresql://ann@{server}?password={password}", "password authentication failed"),
        ("postgresql://ann:{password}@127.0.0.1:{closed}/postgres", "connection"),
        ("postgersql://ann:{password}@{server}", "postgersql"),
        ("postgresql://ann:x@{password}@{server}", "written as %40"),
        ("postgresql://ann:{password}/postgres", "must have the form"),
        ("ann:{password}@{server}", "must have the form"),
    ],
)
def test_a_wrong_url_is_refused_without_its_password(study, server, caplog, url, words):
    refused = run(study, "--storage", url.format(password=PASSWORD, server=server, closed=free_port()))
    assert refused.exit_code == 2 and words in refused.stderr
    assert PASSWORD not in refused.output + caplog.text
    assert not Path("out/study").exists()
