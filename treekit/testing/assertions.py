"""How a broken law is reported."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np


def close(a: Any, b: Any) -> bool:
    return np.shape(a) == np.shape(b) and bool(np.allclose(a, b, rtol=1e-8, atol=1e-10))


def require(condition: Any, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)


@contextlib.contextmanager
def as_assertion(context: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise AssertionError(f"{context}: {type(error).__name__}: {error}") from error
