import time
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier


def at_once(count, work):
    """Runs `work(0)` to `work(count - 1)`, released together, and returns their results."""
    start = Barrier(count)

    def run(number):
        start.wait()
        return work(number)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(run, range(count)))


def eventually(check, seconds=60):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never came true"
        time.sleep(0.05)
    return result
