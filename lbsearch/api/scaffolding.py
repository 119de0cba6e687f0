"""`lbsearch plugin new`."""

import os
import re
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from string import Template

from lbsearch.errors import InputError
from lbsearch.plugin import Registry
from lbsearch.plugin.hooks import HOOKS

FILES = {  # in skeleton/, and where each goes
    "pyproject.txt": "pyproject.toml",
    "readme.txt": "README.md",
    "module.txt": "${module}/__init__.py",
    "test.txt": "tests/test_${module}.py",
}


def new_plugin(name: str, out: str | os.PathLike | None = None) -> Path:
    """Write a package with one family and one learner in `out`, by default lbsearch-NAME, and return it."""
    slug = re.sub(r"^lbsearch-", "", name.lower().replace("_", "-"))
    if not re.fullmatch(r"[a-z][a-z0-9]*(-[a-z0-9]+)*", slug) or len(slug) > 40:
        raise InputError(
            f"the name is {name!r}, but must be up to 40 letters, digits and single hyphens, "
            "and begin with a letter, such as my-chain"
        )
    module, home = f"lbsearch_{slug.replace('-', '_')}", Path(out or f"lbsearch-{slug}").expanduser()
    if home.exists() and (not home.is_dir() or any(home.iterdir())):
        raise InputError(f"{home} already exists, and is no empty folder; choose another name or --out")
    registry = Registry()
    taken = any(registry.has(kind, slug) for kind in HOOKS) or registry.has("learner", f"{slug}-learner")
    if taken or registry.offered_by(slug) is not None or registry.offered_by(module) is not None:
        raise InputError(f"an installed plugin already uses the name {slug!r}; choose another")
    title = slug.title().replace("-", "")
    words = {"name": slug, "module": module, "Name": title, "version": version("lbsearch")}
    for source, target in FILES.items():
        file = home / Template(target).substitute(words)
        file.parent.mkdir(parents=True, exist_ok=True)
        text = files("lbsearch.api").joinpath("skeleton", source).read_text("utf-8")
        file.write_text(Template(text).substitute(words), "utf-8")
    return home
