import subprocess
import sys

import pytest

SCRIPT = """
import signal, time
from ff_ros import interrupts

class Doomed:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

interrupts.install()
try:
    {}
    time.sleep(30)
except KeyboardInterrupt:
    signal.raise_signal(signal.SIGINT)
    print("tidied")
"""


@pytest.mark.parametrize(
    ("body", "said"),
    [
        ("signal.raise_signal(signal.SIGTERM); print('went on')", ["tidied"]),
        (
            "with interrupts.held_back(): signal.raise_signal(2); print('whole')",
            ["whole", "tidied"],
        ),
        ("Doomed()", ["tidied"]),
    ],
)
def test_an_interrupt_is_raised_once_and_never_lost(body, said):
    done = subprocess.run([sys.executable, "-c", SCRIPT.format(body)], capture_output=True)
    assert (done.stdout.decode().split(), done.stderr) == (said, b"")
