"""The attack on all the families, on a learner with each planted flaw and with none."""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PLUGIN = Path(__file__).parents[1] / "planted.py"

if __name__ == "__main__":
    for flaw, seed in [
        ("bonus", 1),
        ("warm-up", 1),
        ("stationary", 1),
        *(("none", seed) for seed in (1, 2, 3)),
    ]:
        with tempfile.TemporaryDirectory() as out:
            options = ["--learner", f"mine:flaw={flaw}", "--plugin", PLUGIN, f"--seed={seed}", "--out", out]
            start, command = (
                time.monotonic(),
                [sys.executable, "-m", "lbsearch", "optimize", *options, "--json"],
            )
            result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
        notes = [note for note in result["notes"] if "those compared" in note]
        print(
            f"{flaw}, {time.monotonic() - start:.0f} s, {result['family']}: {result['statement']}",
            *notes,
            flush=True,
        )
