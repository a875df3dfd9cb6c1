"""Offers a Gymnasium environment as sim:cartpole. It needs only handrail-client."""

import gymnasium

import handrail


def make_env():
    return gymnasium.make("CartPole-v1")


if __name__ == "__main__":
    handrail.serve_simulator(make_env, name="cartpole", slots=4)
