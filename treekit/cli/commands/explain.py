"""``treekit explain``"""

from typing import Annotated

from typer import Option

from treekit.cli.options import Algorithm, Params, PrunerSpec, Roles, TableFile
from treekit.cli.reading.dialect import Dialect
from treekit.cli.terminal import status


def explain(
    file: TableFile,
    *,
    roles: Roles,
    node: Annotated[
        int, Option(min=0, metavar="ID", help="Line ID of the printed tree; the root is 0.")
    ] = 0,
    algorithm: Algorithm = None,
    splitter: Annotated[
        list[str] | None,
        Option(
            metavar="NAME|file.py:Class",
            help="The criterion. Repeat it to put others beside the first, which grows the tree.",
        ),
    ] = None,
    pruner: PrunerSpec = None,
    param: Params = None,
    dialect: Dialect,
) -> None:
    """Rank every feature's best split at a node, and say why each lost.

    Example: treekit explain weather.csv --algorithm id3
    """
    import treekit
    from treekit.cli import datasets, models, output, parts
    from treekit.registry import SPLITTERS

    data = datasets.read_training(file, roles, dialect)
    first, others = (splitter[0], splitter[1:]) if splitter else (None, [])
    with status("Growing the tree and searching the node"):
        model = models.build(models.choose(algorithm, data, first), data, first, pruner, param)
        splitters = [model.splitter, *(parts.create(SPLITTERS, each) for each in others)]
        explanation = treekit.explain(model, data.features(), data.y, node, splitters=splitters)
    output.write(str(explanation))
