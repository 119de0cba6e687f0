import pytest

import tiny_study


@pytest.fixture
def study(tmp_path, monkeypatch):
    """The tiny study's file, in the current folder. Its results go to out/study."""
    tiny_study.unbroken()  # before its runs could be logged
    (folder := tmp_path / "my étude 100%?").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("GATE", str(tmp_path))
    return tiny_study.write(folder)
