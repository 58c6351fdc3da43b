"""The signal round a detector's hits, misses and false alarms."""

from medsift.classify.alarms import Verdict
from medsift.report.figures import GREY, Picture, drawing, shortened

_EACH = 4


def signal_charts(verdicts: list[Verdict]) -> dict[str, Picture]:
    """The surest hits, the worst misses and the surest false alarms."""
    ranked = sorted((verdict for verdict in verdicts if verdict.span), key=lambda verdict: -verdict.probability)
    kinds = {
        "Hit": [verdict for verdict in ranked if verdict.is_event and verdict.alarms],
        "Miss": [verdict for verdict in ranked[::-1] if verdict.is_event and not verdict.alarms],
        "False alarm": [verdict for verdict in ranked if not verdict.is_event and verdict.alarms],
    }
    return {
        f"{kind}: {shortened(verdict.recording.name, 24)}, p = {verdict.probability:.2f}": _signal(verdict)
        for kind, found in kinds.items()
        for verdict in found[:_EACH]
    }


def _signal(verdict: Verdict) -> Picture:
    start, end = verdict.span or (0, 0)
    with drawing(4, 2.1) as (picture, axes):
        axes.axvspan(0, end - start, color=GREY, alpha=0.2, linewidth=0)
        for name in verdict.channels:
            times, values = verdict.recording.channel(name)
            near = (times > 2 * start - end) & (times < 2 * end - start)
            axes.plot(times[near] - start, values[near], linewidth=0.8, label=name)
        axes.set_xlabel("Seconds from the start of the judged span")
        picture.figure.legend(loc="outside upper right", ncols=3)
    return picture
