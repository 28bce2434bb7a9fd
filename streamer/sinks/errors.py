"""Why a message was not delivered, and what follows from that."""

from enum import Enum, auto


class Fault(Enum):
    TARGET = auto()  # it takes nothing just now, so all its messages wait
    MESSAGE = auto()  # this one is tried again, and the others go ahead
    PERMANENT = auto()  # this one has failed for good


class SendError(Exception):
    """Its message is ours, never the library's or the server's, which could quote the address."""

    def __init__(self, problem: str, fault: Fault = Fault.TARGET, *, wait: float = 0) -> None:
        super().__init__(problem)
        self.fault, self.wait = fault, wait
