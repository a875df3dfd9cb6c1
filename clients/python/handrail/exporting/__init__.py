"""Policies for other runtimes: a torch module or an ONNX graph, with the rules that must run beside it."""
