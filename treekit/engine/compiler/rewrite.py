"""Rewrite a function's source into Python that Numba can read.

All of this is optional. A function whose source is not at hand is compiled from its bytecode.
"""

import ast
import warnings
from collections.abc import Callable
from typing import Any

from treekit.engine.compiler.bytecode import meaning, nested_code
from treekit.engine.compiler.idioms import Idioms
from treekit.splitters.source import source_of


def rewrite(
    function: Any, scope: dict[str, Any], constants: dict[str, Any], wrap: Callable[[Any], Any]
) -> Any:
    """Return the function rewritten, with `scope` as its globals; None if it has no source.

    `constants` are the fields of ``self`` that are not numbers, and `wrap` compiles a helper.
    """
    code, definition = function.__code__, _find_definition(function)
    if definition is None:
        return None
    parameters = definition.args
    definition.decorator_list, definition.returns, parameters.defaults = [], None, []
    for node in ast.walk(definition):
        if isinstance(node, ast.arg):
            node.annotation = None

    def define(definition: ast.FunctionDef) -> Any:
        defined: dict[str, Any] = {}
        module = ast.fix_missing_locations(ast.Module([definition], []))
        exec(compile(module, code.co_filename, "exec"), scope, defined)
        return defined[definition.name]

    idioms = Idioms(definition, scope, constants, lambda helper: wrap(define(helper)))
    return define(idioms.visit(definition))


def _find_definition(function: Any) -> ast.FunctionDef | None:
    """Parse a function's source, if that is what its code came from: files change."""
    code, source = function.__code__, source_of(function)
    indented = source[:1].isspace()
    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse("if 1:\n" * indented + source)
            definition = next(n for n in ast.walk(module) if isinstance(n, ast.FunctionDef))
            outer: Any = ast.parse(f"def outer({', '.join(code.co_freevars)}): pass")
            outer.body[0].body = [definition]
            compiled = nested_code(compile(outer, "", "exec", dont_inherit=True))
    except (SyntaxError, StopIteration):
        return None
    if meaning(code) not in map(meaning, compiled):
        return None
    return ast.increment_lineno(definition, code.co_firstlineno - 1 - indented)
