"""A study's folder: what it holds, and the rule that no other study overwrites it."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from lbsearch.errors import InputError
from lbsearch.measurement.result import FORMAT, Measurement

SETTINGS, DATABASE, RESULT, RUNS, REPORT = (
    "settings.json",
    "study.db",
    "result.json",
    "runs.json",
    "report.html",
)


def claim(folder: Path, identity: Mapping[str, Any]) -> None:
    """Make the folder this study's, unless it holds another one, or files of the same names."""
    settings = {"format": FORMAT, **identity}
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if (folder / SETTINGS).exists():
            stored = _read_json(folder / SETTINGS)
            stored = stored if isinstance(stored, dict) else {}
            if changed := [key for key in settings | stored if stored.get(key) != settings.get(key)]:
                raise InputError(
                    f"{folder} holds a different study: it differs in {', '.join(changed)}. "
                    "Choose another --out, or delete that folder"
                )
        elif taken := [name for name in (DATABASE, RESULT, RUNS, REPORT) if (folder / name).exists()]:
            raise InputError(
                f"{folder} already has {', '.join(taken)}, not from this study; choose another --out"
            )
        else:
            write(folder / SETTINGS, json.dumps(settings, indent=2))
    except OSError as error:
        raise InputError(f"cannot use {folder} as a folder for results: {error.strerror}") from None


def save(folder: Path, results: Sequence[Measurement], text: str) -> None:
    """Keep one result, or those of a sweep. `text` is their JSON."""
    write(folder / RUNS, json.dumps([result.runs for result in results], separators=(",", ":")))
    write(folder / RESULT, text)


def read(path: Path) -> list[dict[str, Any]]:
    """The fields of the result in a folder or in its result.json, or of each result of a sweep."""
    if not (file := path / RESULT if path.is_dir() else path).is_file():
        inside = sorted(path.glob(f"*/{RESULT}"))
        if len(inside) != 1:
            hint = f"; choose one of: {', '.join(str(one.parent) for one in inside)}" if inside else ""
            raise InputError(f"{path} holds no finished result{hint}")
        file = inside[0]
    stored = _read_json(file)
    stored = stored if isinstance(stored, list) else [stored]
    runs = _read_json(file.with_name(RUNS)) if file.with_name(RUNS).exists() else [[]] * len(stored)
    try:
        if (latest := max(one.get("format", FORMAT) for one in stored)) <= FORMAT:
            return [dict(Measurement(**one, runs=rows)) for one, rows in zip(stored, runs, strict=True)]
    except (ValueError, TypeError, AttributeError) as error:
        raise InputError(f"{file} is not a result of lbsearch: {' '.join(str(error).split()[:8])}") from None
    raise InputError(f"{file} has format {latest}, from a later lbsearch; upgrade to open it")


def write(path: Path, text: str) -> None:
    """Replace a file at once, so that a kill or a full disk leaves the old one."""
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(text + "\n", "utf-8")
    os.replace(partial, path)


def _read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except ValueError as error:
        raise InputError(f"{path} is not valid JSON: {error}") from None
