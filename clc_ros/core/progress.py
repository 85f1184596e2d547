from collections.abc import Callable

# Long work reports what it is doing, how many parts are done, and how many there are.
Progress = Callable[[str, int, int], None]


def silent(what: str, done: int, total: int) -> None:
    """For callers that show no progress."""
