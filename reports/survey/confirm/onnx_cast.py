import numpy as np
import onnx.parser
import onnx.reference
import onnxruntime


def show(what, signature, nodes, x):
    header = '<ir_version: 10, opset_import: ["": 24]>'
    model = onnx.parser.parse_model(f"{header} cast {signature} {{ {nodes} }}")
    runs = (
        onnxruntime.InferenceSession(model.SerializeToString()),
        onnx.reference.ReferenceEvaluator(model),
    )
    got, expected = (float(each.run(None, {"x": x})[0][0]) for each in runs)
    print(f"{what}: {x[0]} -> {got}, and ONNX's reference gives {expected}")


for name, code, x in (("e5m2", 19, 61440), ("e4m3fn", 17, 480)):
    nodes = f"narrow = Cast<to={code}, saturate=0>(x) y = Cast<to=1>(narrow)"
    show(name, "(float[1] x) => (float[1] y)", nodes, np.float32([x]))
show("float16", "(double[1] x) => (float16[1] y)", "y = Cast<to=10>(x)", np.array([2049.0001]))
