"""The exceptions. The native module raises them by these names."""

import json

from ._result import HandBack


class Error(Exception):
    """A mistake in the settings, the rules or the use of checkrein. It says the cure."""


class Stopped(BaseException):
    """checkrein has stopped the run. As with `KeyboardInterrupt`, `except Exception` misses it."""

    def __init__(self, hand_back: HandBack) -> None:
        super().__init__(hand_back)
        self.hand_back = hand_back


def stopped(fields: str, text: str) -> Stopped:
    return Stopped(HandBack._of(json.loads(fields), text))
