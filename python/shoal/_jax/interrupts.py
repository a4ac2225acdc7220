"""Lets a step's results reach the caller's variables before Ctrl-C does.

The step has used up the state that those variables hold.
"""

import _thread
import threading

_DELAY_SECONDS = 0.05


class Postponer:
    def __init__(self) -> None:
        self._waiting: list[bool] = []

    def postpone(self) -> None:
        self._waiting.append(True)
        threading.Timer(_DELAY_SECONDS, self.deliver_now).start()

    def deliver_now(self) -> None:
        try:
            self._waiting.pop()
        except IndexError:
            return
        _thread.interrupt_main()
