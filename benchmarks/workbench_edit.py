"""How long an edit takes to show its effect in the workbench, with 200 rules and a million rows.

    python benchmarks/workbench_edit.py

`handrail up` serves the page, and the `chromium` on the PATH shows it. The clock runs in the page, from the
keystroke or click until the frame is drawn that has the edited rule's new support. The map, the agreement
and the changed states arrive with it or before. Every figure is on all the rows. Edits come a second apart,
so most of them interrupt the check of the one before, as a person's do. CPU is that of the server, the
browser and its driver together.

The rules have three conditions each, on eight features and five named formulas. The states are uniform.
"""

import argparse
import json
import shutil
import statistics
import time
from contextlib import contextmanager

import numpy as np
import psutil
from playwright.sync_api import sync_playwright
from serving import scratch_home, server

import handrail

FEATURES = [f"f{number}" for number in range(8)]
ACTIONS = ["north", "east", "south", "west"]
START_CLOCK = """() => {
  const figures = () => document.querySelector(".rule .figures")?.textContent;
  const before = figures();
  let start;
  for (const kind of ["keydown", "click"])
    document.addEventListener(kind, (event) => (start ??= event.timeStamp), { capture: true, once: true });
  window.elapsed = new Promise((resolve, reject) => {
    setTimeout(() => reject(new Error("the edit had no effect")), 60000);
    const observer = new MutationObserver(() => {
      if (!figures() || figures() === before) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - start)));
    });
    const changes = { subtree: true, childList: true, characterData: true };
    observer.observe(document.querySelector(".rows"), changes);
  });
}"""


def rule_text(count, combine, rng):
    lets = [f"let g{number} = f{number} + 0.5 * f{number + 1}" for number in range(5)]
    names = FEATURES * 3 + [f"g{number}" for number in range(5)]
    rules = ["if f0 > 0.10 and f1 > 0 and g0 < 0.9 then north"]
    while len(rules) < count:
        tests = [
            f"{rng.choice(names)} {rng.choice(['<', '>'])} {rng.uniform(-0.8, 0.8):.2f}" for _ in range(3)
        ]
        weight = f" weight {rng.integers(2, 6)}" * (combine == "vote")
        rules.append(f"if {' and '.join(tests)} then {rng.choice(ACTIONS)}{weight}")
    header = [f"features {', '.join(FEATURES)}", f"actions {', '.join(ACTIONS)}", f"combine {combine}"]
    return "\n".join([*header, *lets, *rules, "else north", ""])


@contextmanager
def workbench():
    with scratch_home(), server("--json") as process:
        announced = json.loads("".join(iter(process.stdout.readline, "}\n")) + "}")
        with handrail.Client() as client:
            yield announced, client


def cpu_ms(processes):
    return 1000 * sum(sum(each.cpu_times()[:2]) for each in processes if each.is_running())


def timed(page, edit, repeats, before=lambda: None):
    times = []
    for number in range(repeats):
        before()
        page.wait_for_timeout(1000)
        page.evaluate(START_CLOCK)
        processes = psutil.Process().children(recursive=True)
        spent = cpu_ms(processes)
        edit(number)
        times.append((page.evaluate("window.elapsed"), cpu_ms(processes) - spent))
    return times


def edits(page, repeats):
    first = page.locator(".rule").first
    first.get_by_label("Threshold").first.focus()
    yield (
        "a threshold, in a row",
        timed(page, lambda number: page.keyboard.press("ArrowDown" if number % 2 else "ArrowUp"), repeats),
    )

    switch = first.get_by_label("Switched on")

    def switch_off():
        page.keyboard.press("Space")
        page.wait_for_function("!(9 in getElement(document.querySelector('.rule-editor')).figures)")

    switch.focus()
    yield "a rule switched on", timed(page, lambda _: page.keyboard.press("Space"), repeats, switch_off)

    page.get_by_role("button", name="Text", exact=True).click()
    for label, line, column in (("a threshold, in the text", 9, 10), ("a named formula", 4, 16)):
        page.locator(".cm-line").nth(line - 1).click()
        for key in ["Home"] + ["ArrowRight"] * column:
            page.keyboard.press(key)
        yield (
            label,
            timed(page, lambda number: page.keyboard.press("Backspace" if number % 2 else "7"), repeats),
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rules", type=int, default=200)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=10)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rng = np.random.default_rng(options.seed)
    states = rng.uniform(-1, 1, (options.rows, len(FEATURES)))
    trace = handrail.Trace.from_arrays(states, states[:, :4].argmax(axis=1), FEATURES, ACTIONS)

    with workbench() as (announced, client), sync_playwright() as playwright:
        client.traces.upload(trace, "uniform")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(120_000)
        page.goto(announced["sign_in"])
        print(
            "| Rules combine by | Edit | Median, ms | Slowest, ms | Median CPU, ms |\n" + "| --- " * 5 + "|"
        )
        for combine in ("vote", "first"):
            version = client.rules.push(combine, rule_text(options.rules, combine, rng))
            start = time.perf_counter()
            page.goto(f"{announced['workbench']}/edit/{version.ref}")
            page.locator(".rule .figures").first.wait_for()
            print(
                f"| {combine} | opening the editor, once | {1000 * (time.perf_counter() - start):.0f} | | |"
            )
            for label, times in edits(page, options.repeats):
                wall, cpu = zip(*times, strict=True)
                figures = statistics.median(wall), max(wall), statistics.median(cpu)
                print(f"| {combine} | {label} |", *(f"{figure:.0f} |" for figure in figures), flush=True)
        browser.close()


if __name__ == "__main__":
    main()
