"""The benchmarks that stand on their own, whose tables are passed on."""

import subprocess
import sys
from pathlib import Path

from parts.tables import Row, without_peers

UCBVI = "UCBVI's steps a second against rlberry's"


def run(seed, peers):
    _script("certificates.py", check=True)
    if not peers:
        yield without_peers(UCBVI)
        return
    done = _script("ucbvi.py", peers)
    rows = [text.split() for text in done.stdout.splitlines()[1:]]
    if not rows:
        raise SystemExit("ucbvi.py failed")
    for model, bonus, _, _, ratio, target in rows:
        met = int(ratio) >= int(target)
        yield Row(
            f"{UCBVI}: {model}, {bonus}", f"at least {target} times faster", f"{ratio} times faster", met
        )


def _script(name, *arguments, check=False):
    command = [sys.executable, Path(__file__).parents[1] / name, *arguments]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=check)
    print(f"\n`{name}`:\n\n```text\n{done.stdout}```", flush=True)
    return done
