"""Searching for rules on an external simulator."""

import sys

from harness import CART_RULES, eventually

MAKE = "lambda: gymnasium.make('CartPole-v1', max_episode_steps=40)"


def test_tuning_on_a_simulator_keeps_to_its_limit_and_names_it(lab):
    serve = f"import gymnasium, handrail; handrail.serve_simulator({MAKE}, name={lab.name!r}, slots=4)"
    lab.launch(sys.executable, "-c", serve)
    eventually(lab.attached)
    ref = lab.admin.rules.push(lab.name, CART_RULES.replace("> 0 then", "> 0.3 then")).ref
    job = lab.admin.jobs.wait(lab.admin.jobs.tune(ref, lab.env, max_env_steps=8000, allow_draft=True))
    assert job.result["return"] > job.result.return_before
    assert job.result.env_steps <= 8000
    assert job.result.simulator.name == lab.name
