"""The graph that `network.py` computes, built without torch so that handrail-client can export too."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from onnx import TensorProto, helper, numpy_helper

from handrail.policies import Policy

_OPSET, _IR_VERSION = 17, 8


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def add(self, operation: str, *inputs: Any, output: str = "", **attributes: Any) -> str:
        """Inputs are earlier names, or constants. Gives the name of the result."""
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = output or f"{operation.lower()}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operation, names, [output], **attributes))
        return output

    def _constant(self, value: Any) -> str:
        array = np.asarray(value)
        self.constants.append(numpy_helper.from_array(array, name := f"constant_{len(self.constants)}"))
        return name


def _layers(graph: _Graph, policy: Policy, signal: str) -> str:
    for weight, bias in policy.layers[:-1]:
        signal = graph.add("Relu", graph.add("Gemm", signal, weight, bias, transB=1))
    return graph.add("Gemm", signal, *policy.layers[-1], transB=1, output="outputs")


def _steered(graph: _Graph, policy: Policy) -> str:
    add, mode, actions = graph.add, policy.steering.mode, len(policy.interface.actions)
    advised = add("Equal", add("Unsqueeze", "advice", [1]), np.arange(actions))
    inputs = "states"
    if mode == "extra-variable":
        inputs = add("Concat", inputs, add("Cast", advised, to=TensorProto.FLOAT), axis=1)
    outputs = add("Cast", _layers(graph, policy, inputs), to=TensorProto.DOUBLE)
    values = add("Slice", outputs, [0], [actions], [1])
    lifted = add("Add", add("Add", values, float(policy.bonus)), float(policy.margin))
    allowed = add("Where", "forbidden", -np.inf, add("Where", advised, lifted, values))
    chosen = add("ArgMax", allowed, axis=1, keepdims=0)
    if mode != "extra-action":
        return chosen
    extra, best = add("Gather", outputs, actions, axis=1), add("ReduceMax", allowed, axes=[1], keepdims=0)
    ahead = add("Greater", extra, best)
    return add("Where", add("And", add("GreaterOrEqual", "advice", 0), ahead), "advice", chosen)


def to_onnx(policy: Policy, notes: Mapping[str, str]) -> bytes:
    graph, interface = _Graph(), policy.interface
    inputs: list[tuple[str, int, list[str | int]]] = [
        ("states", TensorProto.FLOAT, ["batch", len(interface.features)])
    ]
    if policy.rules is None:
        chosen = graph.add("ArgMax", _layers(graph, policy, "states"), axis=1, keepdims=0)
    else:
        chosen = _steered(graph, policy)
        inputs += [
            ("advice", TensorProto.INT64, ["batch"]),
            ("forbidden", TensorProto.BOOL, ["batch", len(interface.actions)]),
        ]
    graph.add("Add", chosen, interface.action_values[0], output="action")
    outputs: list[tuple[str, int, list[str | int]]] = [
        ("action", TensorProto.INT64, ["batch"]),
        ("outputs", TensorProto.FLOAT, ["batch", policy.steering.outputs]),
    ]
    ends = ([helper.make_tensor_value_info(*each) for each in side] for side in (inputs, outputs))
    model = helper.make_model(
        helper.make_graph(graph.nodes, "policy", next(ends), next(ends), graph.constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
        producer_name="handrail",
    )
    helper.set_model_props(model, dict(notes))
    return bytes(model.SerializeToString())
