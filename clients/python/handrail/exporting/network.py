"""A Handrail policy as a plain torch module. It needs only torch and safetensors.

    from network import load

    actions = load("the/exported/folder")(states, advice, forbidden)

policy.json names the features and actions, and says what must run beside this.
"""

import json
from itertools import pairwise
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file


class Network(torch.nn.Module):
    """Gives actions, as the environment takes them. `layers` alone gives the raw outputs."""

    def __init__(self, described: dict[str, Any]) -> None:
        super().__init__()
        linear = [torch.nn.Linear(*sizes) for sizes in pairwise(described["widths"])]
        self.layers = torch.nn.Sequential(*(part for each in linear for part in (each, torch.nn.ReLU())))[:-1]
        self.mode, self.bonus, self.margin = described["advice"], described["bonus"], described["margin"]
        self.actions, self.first_action = len(described["actions"]), described["action_values"][0]

    def forward(
        self, states: torch.Tensor, advice: torch.Tensor | None = None, forbidden: torch.Tensor | None = None
    ) -> torch.Tensor:
        """`advice` is an index into the actions for each state, or -1. `forbidden` is states by actions."""
        states = states.float()
        if self.mode is None:
            return torch.argmax(self.layers(states), dim=1).add(self.first_action)
        if advice is None or forbidden is None:
            raise ValueError("this policy acts with its rules: pass their advice and what they forbid")
        advised = advice[:, None] == torch.arange(self.actions, device=advice.device)
        inputs = torch.cat([states, advised.float()], dim=1) if self.mode == "extra-variable" else states
        outputs = self.layers(inputs).double()
        values = outputs[:, : self.actions]
        lifted = values + self.bonus + self.margin
        best, chosen = torch.where(advised, lifted, values).masked_fill(forbidden, -torch.inf).max(dim=1)
        if self.mode == "extra-action":
            chosen = torch.where((advice >= 0) & (outputs[:, -1] > best), advice, chosen)
        return chosen.add(self.first_action)


def load(folder: str | Path = Path(__file__).parent) -> Network:
    network = Network(json.loads(Path(folder, "policy.json").read_text("utf-8")))
    network.load_state_dict(load_file(Path(folder, "network.safetensors")))
    return network.eval()
