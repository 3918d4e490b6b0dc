"""Spell a function, in Numba's intermediate form, as nothing but jumps and listed operations."""

import operator
from collections.abc import Iterator
from typing import Any, NoReturn

from numba.core import analysis, errors, ir, ir_utils, postproc, types
from numba.core.inline_closurecall import callee_ir_validator, inline_closure_call

from treekit.engine.compiler.allowed.entry import ENTRIES
from treekit.engine.compiler.kinds import kind_of
from treekit.engine.compiler.operations import UNLISTED, SelfType, Static, StaticType, as_constant
from treekit.engine.compiler.outline import is_engine
from treekit.engine.compiler.support import compiled

MAX_INLINED = 100
# What the interpreter makes of loops, unpacking, displays and `return`.
PLUMBING = {"iternext", "pair_first", "pair_second", "static_getitem", "exhaust_iter", "getiter"}
PLUMBING |= {"build_tuple", "build_list", "cast", "phi", "undef"}


def refuse(what: str, place: Any) -> NoReturn:
    raise errors.TypingError(f"{what} {UNLISTED}", loc=place)


def statements(function: Any) -> Iterator[Any]:
    return (statement for block in function.blocks.values() for statement in block.body)


def is_expression(statement: Any, *operations: str) -> bool:
    return isinstance(statement, ir.Assign) and getattr(statement.value, "op", "") in operations


def is_copy(statement: Any) -> bool:
    return isinstance(statement, ir.Assign) and isinstance(statement.value, ir.Var)


def reads(statement: Any) -> list[str]:
    """Return the names of the variables that a statement reads."""
    value = statement.value if isinstance(statement, ir.Assign) else statement
    if isinstance(value, ir.Var):
        return [value.name]
    return [each.name for each in value.list_vars()] if isinstance(value, ir.Inst) else []


def assign(block: Any, value: Any) -> Any:
    """Append a statement that gives a new variable this value, and return the variable."""
    variable = block.scope.redefine(ir_utils.mk_unique_var("$step"), value.loc)
    block.append(ir.Assign(value, variable, value.loc))
    return variable


def call(block: Any, function: Any, arguments: Any, place: Any, keywords: Any = ()) -> Any:
    return ir.Expr.call(assign(block, ir.Global("", function, place)), arguments, keywords, place)


def inline_closures(state: Any) -> None:
    """Inline local functions, which comprehensions are too before Python 3.12.

    A block that ends in `raise` shrinks to just that: Python will repeat the call.
    """
    function = state.func_ir
    for _ in range(MAX_INLINED):
        function._definitions = ir_utils.build_definitions(function.blocks)
        calls = [
            (block, at, made)
            for block in function.blocks.values()
            for at, each in enumerate(block.body)
            if is_expression(each, "call")
            and (made := ir_utils.guard(ir_utils.get_definition, function, each.value.func))
            and getattr(made, "op", "") == "make_function"
        ]
        if not calls:
            break
        if calls[0][2].defaults:  # they would be evaluated at the call
            refuse("A local function with defaults", calls[0][2].loc)
        scope = function.func_id.func.__globals__
        inline_closure_call(function, scope, *calls[0], callee_validator=callee_ir_validator)
    ir_utils.remove_dels(function.blocks)
    for block in function.blocks.values():
        if isinstance(block.terminator, ir.Raise):
            block.body = [ir.StaticRaise(Exception, (), block.terminator.loc)]
    for operation in ("make_function", "build_tuple"):  # the function, and then its closure
        _drop_unused(function, operation)
    for label in analysis.compute_cfg_from_blocks(function.blocks).dead_nodes():
        del function.blocks[label]
    function.blocks = ir_utils.rename_labels(function.blocks)
    postproc.PostProcessor(function).run()
    ir_utils.fixup_var_define_in_scope(function.blocks)


def _drop_unused(function: Any, operation: str) -> None:
    """Delete the expressions of one kind, and the copies of them, that nothing reads."""
    names = {each.target.name for each in statements(function) if is_expression(each, operation)}
    while names:
        used = {name for each in statements(function) for name in reads(each)}
        dead = {
            id(each)
            for each in statements(function)
            if is_expression(each, operation) or (is_copy(each) and each.value.name in names)
            if each.target.name not in used
        }
        for block in function.blocks.values():
            block.body = [each for each in block.body if id(each) not in dead]
        names = names if dead else set()


def _require_bound(bound: bool, value: Any) -> None:
    if not bound:
        raise UnboundLocalError


def guard_unbound_variables(state: Any) -> None:
    """Raise where Python would on reading a variable with no value. Numba would read a zero."""
    blocks = state.func_ir.blocks
    uses = analysis.compute_use_defs(blocks)
    graph = analysis.compute_cfg_from_blocks(blocks)
    at_risk = analysis.compute_live_map(graph, blocks, uses.usemap, uses.defmap)[min(blocks)]
    first = blocks[min(blocks)]
    flags = {name: first.scope.redefine(f"bound_{name}", first.loc) for name in sorted(at_risk)}
    for block in blocks.values() if flags else ():
        body, block.body = block.body, []
        for flag in flags.values() if block is first else ():
            block.append(ir.Assign(ir.Const(False, block.loc), flag, block.loc))
        for each in body:
            for name in flags.keys() & reads(each):
                arguments = flags[name], block.scope.get_exact(name)
                assign(block, call(block, compiled(_require_bound), arguments, each.loc))
            block.append(each)
            if isinstance(each, ir.Assign) and each.target.name in flags:
                block.append(ir.Assign(ir.Const(True, each.loc), flags[each.target.name], each.loc))


def spell_as_calls(state: Any) -> None:
    """Make each operator, attribute, method and function a call to a `Static`.

    In the engine's own hooks that is done only to the splitter's methods.
    """
    function, trusted = state.func_ir, is_engine(state.func_id.func)
    function._definitions = ir_utils.build_definitions(function.blocks)

    def definition(variable: Any) -> Any:
        return ir_utils.guard(ir_utils.get_definition, function, variable)

    def is_method(found: Any) -> bool:
        # Numba infers the type of an empty list from its own `append`.
        if getattr(found, "op", "") != "getattr" or found.attr == "append":
            return False
        owner = definition(found.value)
        return not trusted or (
            isinstance(owner, ir.Arg) and isinstance(state.args[owner.index], SelfType)
        )

    for block in function.blocks.values():
        body, block.body = block.body, []
        for each in body:
            if is_expression(each, "call") and is_method(found := definition(each.value.func)):
                old = each.value
                if old.vararg or old.varkwarg:
                    refuse("A call with * or **", each.loc)
                method, arguments = Static(f".{found.attr}()"), [found.value, *old.args]
                each.value = call(block, method, arguments, each.loc, old.kws)
            block.append(each)
    _drop_unused(function, "getattr")
    for block in () if trusted else function.blocks.values():
        body, block.body = block.body, []
        for each in body:
            _spell(block, each)
    function._definitions = ir_utils.build_definitions(function.blocks)


def _spell(block: Any, statement: Any) -> None:
    place, value = statement.loc, getattr(statement, "value", None)

    def operation(function: Any, *arguments: Any) -> Any:
        return call(block, Static(function), arguments, place)

    match statement, value, getattr(value, "op", None):
        case ir.SetItem(), _, _:
            assign(block, operation(operator.setitem, statement.target, statement.index, value))
            return
        case ir.Jump() | ir.Branch() | ir.Return() | ir.StaticRaise(), _, _:
            pass
        case ir.Assign(), ir.Const() | ir.Global() | ir.FreeVar(), _:
            if value.value is ir.UNDEFINED:
                refuse(f"The undefined name {value.name}", place)
            if (constant := as_constant(value.value)) is not value.value:
                statement.value = ir.Global("", constant, place)
        case ir.Assign(), ir.Arg() | ir.Var(), _:
            pass
        case ir.Assign(), _, "binop" | "inplace_binop":
            statement.value = operation(value.fn, value.lhs, value.rhs)
        case ir.Assign(), _, "unary":
            statement.value = operation(value.fn, value.value)
        case ir.Assign(), _, "getitem":
            statement.value = operation(operator.getitem, value.value, value.index)
        case ir.Assign(), _, "getattr" if value.attr != "append":
            statement.value = operation(f".{value.attr}", value.value)
        case ir.Assign(), _, "call" if value.vararg or value.varkwarg:
            refuse("A call with * or **", place)
        case ir.Assign(), _, name if name in {*PLUMBING, "call", "getattr"}:
            pass
        case _:
            refuse("This statement", place)
    block.append(statement)


def check_conversions(state: Any) -> None:
    """Refuse what Numba's inference of types allows, and Python would not do.

    A variable, a list or a result that holds values of several types is given one type for all.
    That is harmless only for integers among floats, and for None.
    """
    kinds = state.typemap
    if is_engine(state.func_id.func):
        return
    if "iter" in str(state.return_type) or "enumerate" in str(state.return_type):
        refuse("Returning an iterator", state.func_ir.loc)
    for each in statements(state.func_ir):
        if not isinstance(each, ir.Assign):
            continue
        value, target = each.value, kinds[each.target.name]
        sources = [kinds[name] for name in reads(each)]
        if isinstance(value, ir.Const | ir.Global | ir.FreeVar):
            sources = [state.typingctx.resolve_value_type(value.value)]
        elif is_expression(each, "getiter", "exhaust_iter"):
            unpacked = value.op == "exhaust_iter" and isinstance(sources[0], types.BaseTuple)
            listed = kind_of(sources[0]) in ENTRIES[iter][0].kinds[0]
            if not (listed or unpacked or isinstance(sources[0], types.IteratorType)):
                refuse(f"Going through a {kind_of(sources[0])}", each.loc)
            continue
        elif is_expression(each, "call") and not isinstance(kinds[value.func.name], StaticType):
            method = kinds[value.func.name]  # the only other kind of call is `append`
            if not isinstance(getattr(method, "this", None), types.List):
                refuse("This call", each.loc)
            sources, target = [kinds[item.name] for item in value.args], method.this.dtype
        elif is_expression(each, "build_list"):
            target = target.dtype
        elif is_expression(each, "cast"):
            target = state.return_type
        elif not (isinstance(value, ir.Var) or is_expression(each, "phi")):
            continue
        for source in sources:
            if _widened(source) not in (_widened(target), "none") and source != types._undef_var:
                refuse(f"Mixing {kind_of(source)} with {kind_of(target)}", each.loc)


def _widened(type_: Any) -> str:
    type_ = type_.type if isinstance(type_, types.Optional) else type_
    if isinstance(type_, types.BaseTuple) and kind_of(type_) != "candidate":
        return f"({', '.join(map(_widened, type_))})"
    return "float" if kind_of(type_) == "int" else kind_of(type_)
