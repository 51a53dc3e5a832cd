"""A person at another terminal."""

import time
from concurrent.futures import ThreadPoolExecutor


def beside(project, host, script, is_time, act, **options):
    """Drive a host, and `act` once from outside it when `is_time`."""
    with ThreadPoolExecutor() as pool:
        driven = pool.submit(project.drive, host, script, **options)
        while not is_time():
            assert not driven.done(), driven.result().shown
            time.sleep(0.2)
        act()
        return driven.result()
