import os
import subprocess
import sys

from handrail_engine.compiled import FOLDERS_KEPT

CALLER = """
import sys
from handrail_engine.compiled import kernel
from callee import step

@kernel(fastmath=True)
def twice(x):
    return step(step(x))

print(twice(float(sys.argv[1]) if "." in sys.argv[1] else int(sys.argv[1])), len(twice.stats.cache_hits))
"""


def test_the_cache_follows_a_callees_source_is_shared_safely_and_stays_small(tmp_path):
    package, cache = tmp_path / "loops", tmp_path / "cache"
    package.mkdir()
    (package / "caller.py").write_text(CALLER)

    def run_together(stride, *inputs):
        callee = (
            f"from handrail_engine.compiled import kernel\n@kernel\ndef step(x):\n    return x + {stride}\n"
        )
        (package / "callee.py").write_text(callee)
        env = os.environ | {"XDG_CACHE_HOME": str(cache)}
        commands = [[sys.executable, "-B", package / "caller.py", given] for given in inputs]
        started = [
            subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) for command in commands
        ]
        return [process.communicate()[0].strip() for process in started]

    versions = cache / "handrail" / "kernels" / "loops"
    for number in range(2 * FOLDERS_KEPT):
        (versions / f"old{number}").mkdir(parents=True)
    assert run_together(1, "1", "0.5") == ["3 0", "2.5 0"]
    assert run_together(1, "1", "0.5") == ["3 1", "2.5 1"]
    assert run_together(10, "1") == ["21 0"]
    assert sum(path.is_dir() for path in versions.iterdir()) == FOLDERS_KEPT
