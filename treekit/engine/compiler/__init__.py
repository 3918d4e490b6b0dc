"""From a splitter's methods to a C function that means what their Python means.

In go a hook and a splitter. Out comes an address, or the line that keeps the hook in Python.

Numba alone would not do: it accepts much that it runs differently from Python. So every operation
in a criterion is looked up in a list of those known to be the same (`allowed`), and the criterion
stays Python if one is not there. Where sameness depends on the values, as when an integer
overflows, the compiled operation raises, and Python answers that call.

The steps are `outline`, `rewrite` (by `idioms`), `translate` and `passes`. That last one spells
each function as `operations`, and joins those on arrays into `loops` (by `fuse`).
"""
