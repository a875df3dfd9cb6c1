"""The review aids, as the editor and the review page both show them."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from nicegui import html

from handrail.rules.check import Review
from handrail.rules.diff import Diff
from handrail_web.parts import Status, cell, notice, quiet, row, source_lines, table
from handrail_web.wording import NO_ADVICE, counted, percent, state_text

_MOST_FINDINGS = 40
_MOST_CHANGES = 20


def _diff_lines(text: str) -> Iterator[tuple[str, str, str]]:
    for number, line in enumerate(text.split("\n")[2:-1]):
        if not line.startswith("@@"):
            yield line[0], line[1:], {"+": "added", "-": "removed"}.get(line[0], "")
        elif number:
            yield "", "⋯", ""


def text_changes(change: Diff) -> None:
    if change.text:
        source_lines(_diff_lines(change.text))
    else:
        quiet("The text is the same.")


def behaviour_changes(change: Diff) -> None:
    if change.rows is None or change.changed is None:
        quiet("Choose a trace to see which of its states get another action.")
        return
    share = percent(change.changed / change.rows)
    html.p(f"{change.changed:,} of the trace's {counted(change.rows, 'state')} ({share}) get another action.")
    for ban in change.forbidden:
        added = counted(ban.added, "state")
        html.p(f"{ban.action} is newly forbidden in {added}, and allowed again in {ban.lifted:,}.")
    if change.changes:
        rows = (
            (
                each.old or NO_ADVICE,
                each.new or NO_ADVICE,
                f"{each.count:,}",
                state_text(each.examples[0].state),
            )
            for each in change.changes[:_MOST_CHANGES]
        )
        table(("Was", "Now", "States", "For example"), rows)
    if len(change.changes) > _MOST_CHANGES:
        quiet(f"And {counted(len(change.changes) - _MOST_CHANGES, 'rarer change')}.")


def findings(
    review: Review,
    to_line: Callable[[int], object] | None = None,
    to_state: Callable[[Mapping[str, float | str | None]], object] | None = None,
) -> None:
    if not review.finished:
        notice("The rules are too many or too tangled to check in full.", "warn")
    elif not review.findings:
        html.p("No contradictions, gaps or useless rules were found.")
    for finding in review.findings[:_MOST_FINDINGS]:
        with html.div().classes("finding"):
            with row():
                cell(Status(finding.severity))
                if finding.lines and to_line:
                    line = finding.lines[0]
                    html.button(f"Line {line}").classes("plain").on("click", partial(to_line, line), [])
                elif finding.lines:
                    html.b(f"Line {finding.lines[0]}")
                if finding.example and to_state:
                    try_it = partial(to_state, finding.example)
                    html.button("Try such a state").classes("plain").on("click", try_it, [])
            html.p(finding.message.replace("`", ""))
            if finding.example and not to_state:
                quiet(f"For example: {state_text(finding.example)}")
    if len(review.findings) > _MOST_FINDINGS:
        quiet(f"And {len(review.findings) - _MOST_FINDINGS:,} more, which handrail rules check lists.")
