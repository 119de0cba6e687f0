"""How long certificates take to find and to check, and how large they are."""

import tempfile
import time
from pathlib import Path

import lbsearch as lb

CASES = [  # label, family, horizon, options, target in seconds
    ("waiting, 256 instances", "waiting", 512, {}, 10),
    ("waiting, 256 instances, a = 0.5", "waiting", 2**17, {"parameters": {"a": 0.5}}, 10),
    ("one-switch, a pair, H = 2^30", "one-switch", 2**30, {"instances": 2}, 1),
    ("one-switch, H = 2^30", "one-switch", 2**30, {}, 1),
    (
        "one-switch, discounted, H = 2^30",
        "one-switch",
        2**30,
        {"setting": "discounted", "unit": "queries"},
        1,
    ),
]

lb.certify("waiting", 16)  # compile and import
print(f"{'':34}{'bound':>12}{'certify s':>11}{'target s':>10}{'verify s':>10}{'kB':>7}")
with tempfile.TemporaryDirectory() as folder:
    file = Path(folder, "certificate.json")
    for label, family, horizon, options, target in CASES:
        began = time.perf_counter()
        found = lb.certify(family, horizon, out=file, **options)
        proved = time.perf_counter()
        lb.verify(file)
        times = f"{proved - began:11.2f}{target:10}{time.perf_counter() - proved:10.2f}"
        print(f"{label:34}{found.bound:12.6g}{times}{file.stat().st_size / 1000:7.1f}")
