"""The picture in docs/benchmarks.md."""

from pathlib import Path

from matplotlib.figure import Figure

from benchmarks import peers
from benchmarks.conversations import recall_at
from benchmarks.quality import DEPTH, MEMKIT, Quality

_OWN, _PEER = "#0b6e4f", "#8a8f98"
_DASHES = ("-", "--", "-.", ":")


def draw(quality: Quality, milliseconds: dict[str, float], turns: int, file: Path) -> None:
    """Recall by depth for each source, and the time that a recall takes."""
    sources = list(quality.answers[MEMKIT])
    figure = Figure(figsize=(3.6 * (len(sources) + 1), 3.2), layout="constrained")
    *curves, bars = figure.subplots(1, len(sources) + 1)
    depths = range(1, DEPTH + 1)
    styles = {MEMKIT: {"color": _OWN, "linewidth": 2.5}} | {
        name: {"color": _PEER, "linestyle": dashes, "linewidth": 1.2}
        for name, dashes in zip(peers.NAMES, _DASHES, strict=True)
    }
    for axes, source in zip(curves, sources, strict=True):
        for name, style in styles.items():
            shares = [recall_at(quality.answers[name][source], k) for k in depths]
            axes.plot(depths, shares, label=name, **style)
        axes.set(title=f"Evidence found, {source}", xlabel="hits", ylim=(0, 1))
        axes.set_xticks([1, 3, 5, 10, 15])
    curves[0].legend(frameon=False, fontsize="small", loc="lower right")

    names = sorted(styles, key=milliseconds.__getitem__, reverse=True)
    drawn = bars.barh(
        names, [milliseconds[name] for name in names], color=[styles[n]["color"] for n in names]
    )
    bars.bar_label(drawn, fmt="%.1f", padding=3)
    bars.set(title=f"A recall in {turns} turns", xlabel="milliseconds, median")
    bars.margins(x=0.15)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(file, dpi=130, metadata={"Software": None})
