"""Compile an outlined hook to a C function."""

import inspect
import linecache
import os
import re
import types
import warnings
from typing import Any

import numba
import numpy as np
from numba.extending import overload_attribute, overload_method, register_model

from treekit.engine.hooks import FAILED
from treekit.engine.intrinsics import pointer_cast
from treekit.engine.jit import Compilable, renamed
from treekit.engine.outline import OPAQUE, Instance, Namespace, Outline, Routine, is_engine
from treekit.engine.pipelines import FRAGMENT
from treekit.engine.rewrite import rewrite
from treekit.engine.structs import SCALARS, Packed, PointerModel, StructType

hook: Any = None  # each copy of `_entry` has its own four of these
as_desk: Any = None
as_splitter: Any = None
which = 0


def _entry(address: int, a: int, b: int, c: int) -> Any:
    desk = as_desk(address)
    try:
        return hook(desk, as_splitter(desk.splitters[which]), a, b, c)
    except Exception:  # C cannot pass it on; the call is repeated in Python, which can
        return FAILED


class CompiledHook(Compilable):
    """One hook for all splitters of one digest. `compiled` is an address, or why there is none."""

    def __init__(self, outline: Outline, which: int, desk_type: Any) -> None:
        super().__init__(renamed(_entry, outline.digest, which=which), compile_seconds=1.0)
        self.outline, self.desk_type = outline, desk_type

    def _compile(self) -> int | str:
        word = numba.int64
        try:
            with warnings.catch_warnings(action="ignore"):
                translator = _Translator(self.outline)
                self.function.__globals__.update(
                    hook=translator.value(self.outline.hook),
                    as_desk=pointer_cast(self.desk_type),
                    as_splitter=pointer_cast(translator.instance(self.outline.instances[0])),
                )
                self.cfunc = self.as_c_function(word(*[word] * 4))
        except Exception as error:  # Numba refuses code in many ways
            self.error = error
            return _culprit(self.outline, error)
        return int(self.cfunc.address)


def pack_fields(instance: Instance) -> Packed:
    """Lay out the run-time values of a splitter."""
    return Packed(
        pack_fields(v) if isinstance(v, Instance) else v for v in instance.fields.values()
    )


class _Translator:
    def __init__(self, outline: Outline) -> None:
        self.outline = outline
        self.functions: dict[Routine, Any] = {}

    def options(self, routine: Routine) -> dict[str, Any]:
        checked = not is_engine(routine.function)
        return FRAGMENT | {"boundscheck": checked, "forceinline": True}

    def value(self, value: Any) -> Any:
        if isinstance(value, Routine):
            return numba.njit(self.function(value), **self.options(value))
        if isinstance(value, Namespace):
            module = types.ModuleType(f"namespace_{self.outline.digest}")
            vars(module).update({name: self.value(each) for name, each in value.members.items()})
            return module
        return value

    def function(self, routine: Routine) -> Any:
        """Return a copy of the function that sees only what the outline has digested."""
        if routine in self.functions:
            return self.functions[routine] or OPAQUE  # recursion stays Python
        self.functions[routine] = None
        suffix = f"{self.outline.digest}_{len(self.functions)}"
        names = {name: self.value(value) for name, value in routine.scope.items()}
        function = renamed(routine.function, suffix, **names)
        if not is_engine(routine.function):
            scope = function.__globals__ | {"_np": np}
            constants = routine.owner.constants if routine.owner else {}
            function = renamed(
                rewrite(routine.function, scope, constants, suffix) or function, suffix
            )
        self.functions[routine] = function
        return function

    def instance(self, instance: Instance) -> StructType:
        """Return a Numba type that has the instance's fields, constants and methods."""
        cls: Any = type("Self", (StructType,), {})
        register_model(cls)(PointerModel)
        for name, constant in instance.constants.items():
            overload_attribute(cls, name, strict=False)(_offer(_returning(constant)))
        for name, (binding, target) in instance.methods.items():
            if binding == "static":
                overload_method(cls, name, strict=False)(_offer(_calling(self.value(target))))
            elif target is not OPAQUE:
                overload = overload_attribute if binding == "property" else overload_method
                register = overload(cls, name, strict=False, jit_options=self.options(target))
                register(_offer(self.function(target)))
        fields = tuple((name, self.field(value)) for name, value in instance.fields.items())
        number = self.outline.instances.index(instance)
        return cls(f"Self_{self.outline.digest}_{number}", fields)  # type: ignore[no-any-return]

    def field(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return numba.types.Array(numba.from_dtype(value.dtype), value.ndim, "C", readonly=True)
        return self.instance(value) if isinstance(value, Instance) else SCALARS[type(value)]


def _offer(function: Any) -> Any:
    """Return what Numba's `overload` wants: a chooser of `function`, with its signature."""

    def choose(*kinds: Any, **named: Any) -> Any:
        return function

    choose.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
    return choose


def _returning(constant: Any) -> Any:
    return lambda self: constant


def _calling(function: Any) -> Any:
    return lambda self, *arguments: function(*arguments)


def _culprit(outline: Outline, error: Exception) -> str:
    """Name the line of the user's code that Numba's long message is about."""
    message = re.sub(r"\x1b\[[0-9;]*m", "", str(error))
    own = [r.function.__code__ for r in outline.routines.values() if not is_engine(r.function)]
    own.sort(key=lambda code: "/treekit/splitters/" in code.co_filename)
    places = re.findall(r'File "(.+?)", line (\d+)', message)
    for file, line in places:
        for code in own:
            same_file = os.path.basename(file) == os.path.basename(code.co_filename)
            if same_file and int(line) in {number for _, _, number in code.co_lines()}:
                text = linecache.getline(code.co_filename, int(line)).strip()
                return f"{code.co_filename}, line {line}" + (f": {text}" if text else "")
    reasons = [line for line in message.splitlines() if line.strip() and "pipeline" not in line]
    place = f"{own[0].co_filename}, line {own[0].co_firstlineno}" if own else "it"
    return f"{place}: {reasons[0].strip() if reasons else repr(error)}"
