"""A broadcast variable. It is alone here because UDF workers import it, and must not import the client."""

from typing import Generic, TypeVar

T = TypeVar("T")


class Broadcast(Generic[T]):
    """The value travels with each function that uses it, so there is nothing to release."""

    def __init__(self, value: T) -> None:
        self.value = value

    def unpersist(self, blocking: bool = False) -> None:
        pass

    def destroy(self, blocking: bool = False) -> None:
        pass
