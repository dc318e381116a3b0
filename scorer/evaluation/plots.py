"""Scatter plots and heatmaps. Matplotlib is imported only when one is drawn."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from indexer.atomic import whole_or_absent
from indexer.errors import InputError
from indexer.formats.files import AnyPath

if TYPE_CHECKING:
    from scorer.evaluation.report import Evaluation
    from scorer.evaluation.sweep import Sweep

_FORMATS = (".png", ".svg", ".pdf")
_SYMBOLS = {"spearman": "Spearman", "pearson": "Pearson", "macro_f1": "macro F1"}


@contextmanager
def picture(path: AnyPath | None) -> Iterator[Path | None]:
    """Where to draw, if anywhere. A bad name fails before the slow work whose results it would show."""
    if path is not None and Path(path).suffix.lower() not in _FORMATS:
        raise InputError(f"The name of a plot must end in one of {', '.join(_FORMATS)}, which {path} does not.")
    with nullcontext() if path is None else whole_or_absent(Path(path)) as temporary:
        yield temporary


def scatter(path: Path, evaluations: Sequence["Evaluation"], *, columns: int) -> None:
    """A row of panels for each file, and a column for each method."""
    with _panels(path, len(evaluations) // columns, columns, (4.4, 3.8)) as panels:
        for panel, each in zip(panels, evaluations, strict=True):
            # Ratings take few values, and would otherwise hide one another.
            spread = np.ptp(each.ratings) * (0.2 if len(np.unique(each.ratings)) == 2 else 0.015)
            jitter = np.random.default_rng(0).uniform(-spread, spread, each.rows)
            opacity = min(0.6, 12 / each.rows**0.5)
            panel.scatter(each.ratings + jitter, each.scores, s=12, alpha=opacity, linewidths=0, rasterized=True)
            if len(np.unique(each.ratings)) == 2:
                panel.set_xticks(np.unique(each.ratings))
            name, figure = next(iter(each.figures.items()))
            summary = f"{_SYMBOLS[name]} {figure:.3f}; " if figure is not None else ""
            panel.set_title(f"{each.method} on {each.file}\n{summary}{each.scored:,} of {each.rows:,} rows scored")
            panel.set(xlabel="rating (jittered)", ylabel="score")
            panel.spines[["top", "right"]].set_visible(False)


def heatmaps(path: Path, sweeps: Sequence["Sweep"]) -> None:
    """As in the paper: α across, λ up, and red to blue from the worst cell to the best."""
    with _panels(path, 1, len(sweeps), (6.2, 5.4)) as panels:
        for panel, each in zip(panels, sweeps, strict=True):
            image = panel.imshow(each.grid, origin="lower", cmap="RdBu")
            labels = [f"{value:.2g}" for value in each.values]
            panel.set_xticks(range(len(labels)), labels, fontsize=min(10, 110 / len(labels)))
            panel.set_yticks(range(len(labels)), labels, fontsize=min(10, 110 / len(labels)))
            for (row, column), figure in np.ndenumerate(each.grid):
                best = (each.values[column], each.values[row]) == (each.best_alpha, each.best_lambda)
                panel.annotate(
                    f"{figure:.2f}".replace("0.", ".").replace("nan", ""),
                    (column, row),
                    ha="center",
                    va="center",
                    fontsize=min(10, 88 / len(labels)),
                    color="white" if abs(image.norm(figure) - 0.5) > 0.3 else "black",
                    bbox={"fill": False, "edgecolor": "gold", "linewidth": 2, "pad": 3} if best else None,
                )
            held_out = "" if each.held_out is None else f", held out {each.held_out:.3f}"
            panel.set_title(f"{each.method} on {each.file}\nbest {each.tuned:.3f}{held_out}")
            panel.set(xlabel="α (weight of the global context)", ylabel="λ (weight of the corpus against the KB)")
            panel.figure.colorbar(image, ax=panel, label=_SYMBOLS[each.measure], shrink=0.8)


@contextmanager
def _panels(path: Path, rows: int, columns: int, size: tuple[float, float]) -> Iterator[Any]:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    # A dollar sign in a file's name is not mathematics.
    with rc_context({"text.parse_math": False, "axes.titlesize": 11}):
        figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
        yield figure.subplots(rows, columns, squeeze=False).flat
        figure.savefig(path, dpi=110)
