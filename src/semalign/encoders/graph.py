"""A neural network as a list of ONNX operators, and its session in ONNX Runtime."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from semalign.core.arrays import Array
from semalign.core.cache import Cache
from semalign.core.digests import short_digest
from semalign.core.onnx_runtime import import_onnxruntime

OPERATOR_SETS = {"": 20, "com.microsoft": 1}
IR_VERSION = 9


class Node(NamedTuple):
    """One use of an operator. Inputs and outputs are the names of tensors."""

    operator: str
    inputs: list[str]
    output: str
    attributes: dict[str, Any]


class Graph:
    """A network under construction. Each method adds to it, and returns a tensor's name."""

    def __init__(self) -> None:
        self.inputs: list[str] = []
        self.nodes: list[Node] = []
        self.weights: dict[str, Array] = {}

    def input(self, name: str) -> str:
        """A float32 tensor that each run is given."""
        self.inputs.append(name)
        return name

    def weight(self, values: Array) -> str:
        """A tensor that is the same in every run."""
        name = f"weight_{len(self.weights)}"
        self.weights[name] = values
        return name

    def number(self, value: float) -> str:
        """A float32 scalar."""
        return self.apply("Constant", value_float=float(value))

    def integers(self, *values: int) -> str:
        """A shape, or a list of axes."""
        return self.apply("Constant", value_ints=list(values))

    def apply(self, operator: str, *inputs: str, **attributes: Any) -> str:
        """The output of an operator. ONNX Runtime's own are named like "com.microsoft.FastGelu"."""
        output = f"{operator}_{len(self.nodes)}"
        self.nodes.append(Node(operator, list(inputs), output, attributes))
        return output


class Session:
    """A graph that is ready to run on the CPU. Several threads may run it at once.

    Args:
        output: The tensor that a run returns.
        packs_weights: Copy the weights into the layout of the matrix kernels, which pays over
            many runs. Otherwise they are read where they lie, and the session starts at once.
        threads: The threads that share one run.
    """

    def __init__(self, graph: Graph, output: str, packs_weights: bool, threads: int = 1) -> None:
        runtime = import_onnxruntime()
        options = runtime.SessionOptions()
        options.intra_op_num_threads = threads
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._unpacked_weights = {} if packs_weights else graph.weights
        if packs_weights:
            values = [runtime.OrtValue.ortvalue_from_numpy(w) for w in graph.weights.values()]
            options.add_external_initializers(list(graph.weights), values)
        model = _cached_model(graph, output, packs_weights)
        self._session = runtime.InferenceSession(model, options, ["CPUExecutionProvider"])

    def run(self, inputs: Mapping[str, Array]) -> Array:
        """The output for some inputs, which are given by name."""
        return self._session.run(None, {**self._unpacked_weights, **inputs})[0]


def _cached_model(graph: Graph, output: str, packs_weights: bool) -> bytes:
    """Importing `onnx` takes longer than a whole search, so what it writes is kept."""
    layout = [(name, values.dtype.name, values.shape) for name, values in graph.weights.items()]
    key = short_digest([graph.inputs, graph.nodes, layout, output, packs_weights])
    cache = Cache("graphs", (OPERATOR_SETS, IR_VERSION))
    model = cache.get([key]).get(key)
    if model is None:
        model = _serialised_model(graph, output, packs_weights)
        cache.put({key: model})
    return model


def _serialised_model(graph: Graph, output: str, packs_weights: bool) -> bytes:
    """The graph in ONNX's file format, without the values of its weights."""
    from onnx import TensorProto, helper

    nodes = []
    for node in graph.nodes:
        domain, _, name = node.operator.rpartition(".")
        nodes.append(
            helper.make_node(name, node.inputs, [node.output], domain=domain, **node.attributes)
        )
    inputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in graph.inputs]
    outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
    placeholders = []
    for name, values in graph.weights.items():
        data_type = helper.np_dtype_to_tensor_dtype(values.dtype)
        if packs_weights:
            placeholder = TensorProto(name=name, dims=values.shape, data_type=data_type)
            placeholder.data_location = TensorProto.EXTERNAL
            placeholder.external_data.add(key="location", value="memory")
            placeholders.append(placeholder)
        else:
            inputs.append(helper.make_tensor_value_info(name, data_type, values.shape))
    model = helper.make_model(
        helper.make_graph(nodes, "semalign", inputs, outputs, placeholders),
        opset_imports=[helper.make_opsetid(*pair) for pair in OPERATOR_SETS.items()],
        ir_version=IR_VERSION,
    )
    return model.SerializeToString()
