import subprocess
import sys

PATCHED_LATE = """
from memkit.background.timeout import within
from gevent import monkey
monkey.patch_all()
print(within(30, "adding", lambda: 40 + 2))
"""


def test_a_helper_serves_when_gevent_patches_after_the_import():
    """As under `gunicorn --preload -k gevent`."""
    ran = subprocess.run([sys.executable, "-c", PATCHED_LATE], capture_output=True, timeout=60)
    assert ran.stdout == b"42\n"
