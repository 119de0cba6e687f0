import subprocess
import sys

CALLER = """
from lbsearch.learning import kernel
from callee import constant

@kernel
def twice():
    return 2 * constant()

print(twice(), sum(twice.stats.cache_hits.values()))
"""


def test_the_cache_is_used_until_a_callee_in_another_file_changes(tmp_path):
    def run(constant):
        source = f"from lbsearch.learning import kernel\n@kernel\ndef constant():\n    return {constant}\n"
        (tmp_path / "callee.py").write_text(source)
        return subprocess.check_output([sys.executable, "-B", tmp_path / "caller.py"], text=True).split()

    (tmp_path / "caller.py").write_text(CALLER)
    assert [run(1), run(1), run(30)] == [["2", "0"], ["2", "1"], ["60", "0"]]
