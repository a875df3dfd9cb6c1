"""Train Stable-Baselines3's PPO with signed rules as an extra action, and record that in lineage.

handrail rules push examples/rules/cartpole.rules
handrail rules sign cartpole@1 --key ~/.ssh/id_ed25519
python examples/ppo_with_rules.py cartpole@1 --env CartPole-v1
"""

import argparse

import gymnasium
from safetensors.torch import save_file
from stable_baselines3 import PPO
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.monitor import Monitor

import handrail


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ref")
    parser.add_argument("--env", default="CartPole-v1")
    parser.add_argument("--steps", type=int, default=10_240)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="ppo.safetensors")
    given = parser.parse_args()

    with handrail.Client() as client:
        # Pinned, so that lineage names the version that was used even if an alias moves meanwhile.
        ref = client.rules.get(given.ref).ref
        rules = client.rules.load(ref)  # This checks the signatures.
        env = Monitor(handrail.ExtraAction(gymnasium.make(given.env), rules))

        model = PPO("MlpPolicy", env, n_steps=512, seed=given.seed, device="cpu").learn(given.steps)
        final_return, _ = evaluate_policy(model, env, n_eval_episodes=5)
        save_file(model.policy.state_dict(), given.out)

        details = {"env": given.env, "learner": "PPO", "seed": given.seed, "final_return": final_return}
        policy = client.policies.declare(given.out, ref, details=details | {"advice": "extra-action"})
    print(f"{policy.id} scores {final_return:.1f}. See: handrail lineage {policy.id}")


if __name__ == "__main__":
    main()
