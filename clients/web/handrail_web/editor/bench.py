"""The editor's page: the rules on the left, and on the right what they do."""

import asyncio
from collections.abc import Awaitable, Mapping

from nicegui import events, html, ui
from nicegui.elements import codemirror  # noqa: F401 (It registers the module that rule_text.js imports.)

from handrail.errors import HandrailError, InvalidInput, RuleSyntaxError
from handrail.rpc.records import Record
from handrail.rules.check import WORK, check
from handrail.rules.diff import Diff, diff
from handrail.rules.formulas import Work
from handrail.rules.ruleset import RuleSet
from handrail.rules.support import Support
from handrail.traces.table import Trace
from handrail_web import aids
from handrail_web.addresses import address
from handrail_web.editor import picture
from handrail_web.editor.evidence import Evidence
from handrail_web.editor.playing import Playing
from handrail_web.editor.rows import sheet_of
from handrail_web.editor.saving import Saving, shelf_of
from handrail_web.editor.spans import sample_of
from handrail_web.editor.viewpoint import Viewpoint
from handrail_web.forms import button, choice, refusals_in
from handrail_web.origins import NO_TRACE, Origins
from handrail_web.parts import card, figure, link_button, notice, quiet, row, source_lines, stack, title
from handrail_web.sessions import Visitor
from handrail_web.wording import NO_ADVICE, NOTHING, percent, sentence

_PAUSE_BEFORE_CHECKING = 0.5
_MOST_FIRED = 50


class RuleEditor(ui.element, component="rule_editor.js", dependencies=["rule_row.js", "rule_text.js"]):
    pass


class ActionMap(ui.element, component="action_map.js"):
    pass


class Bench:
    def __init__(self, visitor: Visitor, version: Record, origins: Origins, trace: str) -> None:
        self._visitor, self._version, self._origins = visitor, version, origins
        self._parent = RuleSet.parse(version.source)
        self._rules = self._parent
        """The last text that was valid."""
        self._turn, self._text = 0, self._parent.text
        self._loaded = NO_TRACE
        self._evidence: Evidence | None = None
        self._sample: Trace | None = None
        """None also while the rules do not fit the trace."""
        self._edits = self._looks = 0
        self._work = Work(0)
        self._working = asyncio.Lock()

        with title(f"Edit {version.ref}") as buttons:
            self._trace = choice("Compare with the trace", origins.traces, trace).on_value_change(
                self._refresh
            )
            link_button("Close", address("rules", version.ref))
        with html.div().classes("bench"):
            self._editor = RuleEditor().on("text", self._edit)
            self._editor.props.update(source=self._parent.text, shelf=shelf_of(visitor, version))
            with card().classes("effects") as self._effects:
                self._lay_out_effects()
        with buttons:
            if visitor.teams("author"):
                saving = Saving(visitor, version, self._parent, self._draft, self._editor)
                button("Save as a new draft", saving.open, primary=True)
                self._editor.on("save", saving.open)
            else:
                quiet("As a reader you can try changes, but not save them.")

    def _lay_out_effects(self) -> None:
        with row().classes("figures"):
            self._agreement = figure("Agrees with the trace", NOTHING)
            self._changed = figure("States changed", NOTHING)
            self._size = figure("Rules", NOTHING)
        self._mismatch, self._map_problem = notice(tone="warn"), notice(tone="problem")
        self._sampled = notice()
        action_map = self._map = ActionMap()
        with ui.tabs().props("dense no-caps align=left narrow-indicator") as self._tabs:
            ui.tab("Map")
            self._checks_tab = ui.tab("Checks")
            ui.tab("Changes")
            ui.tab("Try a state")
            if self._visitor.teams("author"):
                ui.tab("Play")
        with ui.tab_panels(self._tabs, value="Map", animated=False):
            with ui.tab_panel("Map"):
                axes, self._caption = html.div().classes("axes"), quiet()
            self._findings, self._changes = ui.tab_panel("Checks"), ui.tab_panel("Changes")
            with ui.tab_panel("Try a state"):
                values, self._decision = html.div().classes("values"), stack().props("role=status")
            with ui.tab_panel("Play"):
                self._playing = Playing(self._visitor, self._version, self._parent, self._draft)
        self._viewpoint = Viewpoint(axes, values, self._look_again)
        self._tabs.on_value_change(self._open_tab)
        action_map.on("pick", self._pick)

    async def _draft(self) -> RuleSet:
        """From the browser itself, since an edit can be lost on the way when a connection drops."""
        text = await self._editor.run_method("current", timeout=60)
        return await asyncio.to_thread(RuleSet.parse, text or "")

    async def _open_tab(self) -> None:
        if self._tabs.value == "Play":
            await self._playing.offer(self._origins.environment)

    def _pick(self, click: events.GenericEventArguments) -> None:
        with refusals_in(self._map_problem):
            self._viewpoint.pick(click)
        self._tabs.value = "Try a state"

    def _try(self, state: Mapping[str, float | str | None]) -> None:
        self._viewpoint.go_to(state)
        self._tabs.value = "Try a state"

    def _edit(self, edit: events.GenericEventArguments) -> Awaitable[None]:
        self._turn, self._text = edit.args
        return self._refresh()

    async def _refresh(self) -> None:
        """Edits that arrive while one is being measured are skipped, all but the last."""
        self._edits += 1
        edit, self._work.left = self._edits, -1
        async with self._working:
            if (
                edit != self._edits
                or self._editor.is_deleted
                or not await self._measure(self._turn, self._text)
            ):
                return
        await asyncio.sleep(_PAUSE_BEFORE_CHECKING)
        if edit == self._edits:
            self._work = Work(WORK)
            review = await asyncio.to_thread(check, self._rules, self._sample, work=self._work)
            if edit == self._edits and not self._editor.is_deleted:
                serious = sum(finding.severity != "note" for finding in review.findings)
                self._checks_tab.label = f"Checks ({serious})" if serious else "Checks"
                with self._findings.classes(remove="stale").clear():
                    aids.findings(review, lambda line: self._editor.run_method("reveal", line), self._try)

    async def _measure(self, turn: int, text: str) -> bool:
        """Whether the text is valid."""
        self._findings.classes("stale")
        try:
            rules = await asyncio.to_thread(RuleSet.parse, text)
        except InvalidInput as error:
            place = error if isinstance(error, RuleSyntaxError) else RuleSyntaxError(str(error), 1, 1)
            mistake = {"line": place.line, "column": place.column, "problem": sentence(place.problem)}
            self._editor.run_method("show", turn, {"mistake": mistake})
            self._effects.classes("outdated")
            return False
        support, change = await self._compare(rules)
        self._rules = rules
        self._viewpoint.follow(rules, self._sample)
        figures = {
            each.line: {"support": f"{each.support:,}", "precision": percent(each.precision)}
            for each in (support.rules if support else ())
        }
        await self._look()
        self._editor.run_method(
            "show", turn, {"sheet": sheet_of(rules, self._viewpoint.spans), "figures": figures}
        )
        self._effects.classes(remove="outdated")
        self._agreement.text = percent(support.fidelity if support else None)
        if support and self._evidence and (was := self._evidence.parent_fidelity) != support.fidelity:
            self._agreement.text += f" (was {percent(was)})"
        self._changed.text = (
            percent(change.changed / change.rows) if change.changed is not None and change.rows else NOTHING
        )
        self._size.text = f"{len(rules.rules):,} (size {rules.size:,})"
        self._playing.note_edit(rules)
        with self._changes.clear():
            aids.behaviour_changes(change)
            aids.text_changes(change)
        return True

    async def _compare(self, rules: RuleSet) -> tuple[Support | None, Diff]:
        self._mismatch.text = ""
        try:
            if (id := self._trace.value) != self._loaded:
                self._evidence = self._sample = None
                if id != NO_TRACE:
                    self._evidence = await self._visitor.ask(
                        lambda c: Evidence(c.traces.load(id), self._parent)
                    )
                self._loaded = id
            if evidence := self._evidence:
                measured = await asyncio.to_thread(evidence.measure, rules)
                self._sample = self._sample or sample_of(evidence.trace)
                rows, whole = len(evidence.trace), evidence.whole_rows
                self._sampled.text = f"Measured on {rows:,} of the {whole:,} rows." if rows < whole else ""
                return measured
        except HandrailError as error:
            self._mismatch.text = f"The trace cannot be used. {sentence(error)}"
        self._sample, self._sampled.text = None, ""
        return None, await asyncio.to_thread(diff, self._parent, rules)

    async def _look_again(self) -> None:
        self._looks += 1
        look = self._looks
        async with self._working:
            if look == self._looks:
                await self._look()

    async def _look(self) -> None:
        """Decide the state that was typed, and draw the map through it."""
        with refusals_in(self._map_problem):
            rules, spans = self._rules, self._viewpoint.spans
            self._decision.clear()
            state = self._viewpoint.state()
            with self._decision:
                _explain(rules, state)
            axes = self._viewpoint.axes()
            drawn = await asyncio.to_thread(
                picture.draw, rules, self._parent, self._sample, spans, state, *axes
            )
            self._map.run_method("show", drawn)
            held = " Other features are held at the values under “Try a state”." * (len(spans) > 2)
            nearest = ", in the states nearest to that" * (len(spans) > 2)
            points = f" Points show what the agent did{nearest}." * bool(drawn["points"])
            self._caption.text = f"Areas show what the rules advise.{held}{points} Click to try a state."


def _explain(rules: RuleSet, state: picture.State) -> None:
    (action,), (fired,), (forbidden,) = rules.decide_batch(state, strict=False)
    advice = rules.actions[action] if action >= 0 else NO_ADVICE
    banned = ", ".join(name for name, is_banned in zip(rules.actions, forbidden, strict=True) if is_banned)
    with row().classes("figures"):
        figure("The rules advise", advice)
        if banned:
            figure("They forbid", banned)
    indexes = fired.nonzero()[0].tolist()
    if not indexes:
        quiet("No rule applies here.")
    else:
        quiet("This rule applies:" if len(indexes) == 1 else f"These {len(indexes):,} rules apply:")
        source_lines((str(rules.rules[i].line), rules.describe(i), "") for i in indexes[:_MOST_FIRED])
