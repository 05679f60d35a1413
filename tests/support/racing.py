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
