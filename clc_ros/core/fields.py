from typing import Any

import numpy as np


def field(message: Any, path: str) -> Any:
    """`a.0.b` is field b of the first element of a. None if a list is too short.

    Raises AttributeError or TypeError for a path that the message does not have.
    """
    for part in path.split("."):
        if part.isdigit():
            if int(part) >= len(message):
                return None
            message = message[int(part)]
        else:
            message = getattr(message, part)
    return message.item() if isinstance(message, np.generic) else message
