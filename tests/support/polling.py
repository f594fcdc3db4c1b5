"""Wait for a condition."""

import time


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not (found := condition()):
        assert time.monotonic() < deadline, f"Condition {condition.__qualname__} was not met within timeout={timeout} s"
        time.sleep(0.2)
    return found
