"""What can be told about a function from its bytecode."""

import dis
import functools
import hashlib
import types
from typing import NamedTuple

import numpy as np


class Summary(NamedTuple):
    digest: str
    names: tuple[str, ...]  # of globals and attributes
    globals: tuple[str, ...]
    uses_first: bool  # its first argument, which for a method is `self`
    has_effects: bool  # whether it assigns outside itself, deletes, imports, or handles exceptions


_EFFECTS = "STORE_GLOBAL", "DELETE_", "IMPORT_NAME", "PUSH_EXC_INFO"


@functools.lru_cache(maxsize=1024)
def read_code(code: types.CodeType) -> Summary:
    parts = nested_code(code)
    facts = [
        (p.co_code, p.co_names, p.co_varnames, p.co_freevars, p.co_argcount, p.co_exceptiontable)
        for p in parts
    ]
    constants = [c for each in parts for c in each.co_consts if not isinstance(c, types.CodeType)]
    steps = [step for each in parts for step in dis.get_instructions(each)]
    used = [step.argval for step in steps if step.opcode in (*dis.haslocal, *dis.hasfree)]
    assigns_nonlocal = any(
        step.opname == "STORE_DEREF" and step.argval in each.co_freevars
        for each in parts
        for step in dis.get_instructions(each)
    )
    return Summary(
        hashlib.sha256(repr((facts, constants)).encode()).hexdigest(),
        tuple(sorted({name for each in parts for name in each.co_names})),
        tuple(sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})),
        any(name in code.co_varnames[:1] for each in used for name in np.ravel(each).tolist()),
        assigns_nonlocal or any(step.opname.startswith(_EFFECTS) for step in steps),
    )


def nested_code(code: types.CodeType) -> list[types.CodeType]:
    """Return `code`, and that of every function and comprehension within it."""
    found = [code]
    for each in found:
        found += [constant for constant in each.co_consts if isinstance(constant, types.CodeType)]
    return found


def meaning(code: types.CodeType) -> list[tuple[str, str]]:
    """Return the instructions, less what differs between a file and a notebook's cell."""
    steps = []
    for each in nested_code(code):
        kept = [
            i for i in dis.get_instructions(each) if i.opname not in ("PUSH_NULL", "EXTENDED_ARG")
        ]
        for step in kept:
            value = "" if isinstance(step.argval, types.CodeType) else step.argval
            if step.opcode in dis.hasjrel:
                value = sum(other.offset < step.argval for other in kept)
            steps.append((step.opname.replace("METHOD", "ATTR"), repr(value)))
    return steps
