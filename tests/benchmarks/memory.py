"""Memory over a long study: the resident size of the main process and its worker, by finished trials.

Usage: python tests/benchmarks/memory.py [TRIALS]
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

STUDY = """
family = "coins"
learners = ["taster"]
horizons = [2, 4]
replicates = 10
"""


def main(trials: int) -> None:
    plugin = Path(__file__).resolve().parents[1] / "toys.py"
    with TemporaryDirectory() as folder:
        Path(folder, "study.toml").write_text(STUDY)
        options = ["--plugin", str(plugin), "--trials", str(trials), "--workers", "1"]
        command = [sys.executable, "-m", "lbsearch", "optimize", "study.toml", *options]
        with psutil.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as study:
            print("trials  main MiB  worker MiB")
            for line in study.stderr:
                if line.startswith(b"searching") and (workers := study.children()):
                    own, worker = (one.memory_info().rss / 2**20 for one in (study, workers[0]))
                    print(f"{int(line.split()[1].split(b'/')[0]):6}  {own:8.1f}  {worker:10.1f}", flush=True)
            sys.exit(study.wait())


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1000)
