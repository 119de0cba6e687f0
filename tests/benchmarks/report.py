"""Time a study's report: python tests/benchmarks/report.py [DIR]. Without DIR it runs a small study."""

import subprocess
import sys
import tempfile
from pathlib import Path

import lbsearch as lb

TIMED = """
import sys, time, lbsearch as lb, optuna  # a study has imported these already
lb.load(sys.argv[1])
wall, cpu = time.perf_counter(), time.process_time()
(page,) = lb.write_report(sys.argv[1], sys.argv[2])
print(f"{time.perf_counter() - wall:.2f} s, {time.process_time() - cpu:.2f} s of CPU, imports included;",
      f"{page.read_text('utf-8').count('<figure')} figures, {page.stat().st_size / 1000:.0f} kB")
"""

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(*sys.argv[1:2] or [scratch, "study"])
        if not sys.argv[1:]:
            lb.optimize(family="one-switch", trials=12, replicates=16, confirm={"replicates": 32}, out=home)
        subprocess.run([sys.executable, "-c", TIMED, home, Path(scratch, "report.html")], check=True)
