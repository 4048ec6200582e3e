"""Drives encoders_probe, and makes variants of a pipeline's folder for it."""

import json
import math
import shutil
import struct
import tempfile
from pathlib import Path

from safetensors.torch import load_file, save_file

from support.programs import run


def probe(action, model="", *, tensors=None, **request):
    """The probe's reply, with the tensors that it made under "tensors"."""
    with tempfile.TemporaryDirectory() as scratch:
        request |= {"action": action, "model": str(model), "output": f"{scratch}/output"}
        if tensors:
            request["input"] = f"{scratch}/input"
            save_file(tensors, request["input"])
        reply = json.loads(run("encoders_probe", input=json.dumps(request)).stdout)
        return reply | {"tensors": load_file(request["output"])}


def refusal(action, model):
    """The message of a request that must end as the user's error."""
    return run("encoders_probe", input=json.dumps({"action": action, "model": str(model)}), code=2).stderr


def copy_of(folder, parent):
    return Path(shutil.copytree(folder, parent / "model"))


def edit_json(path, **changes):
    path.write_text(json.dumps(json.loads(path.read_text()) | changes))


def edit_weights(component, change):
    """Calls `change` on the dictionary of a component's tensors, and saves what it leaves."""
    (path,) = component.glob("*.safetensors")
    tensors = {name: tensor.clone() for name, tensor in load_file(path).items()}
    change(tensors)
    save_file(tensors, path)


def save_hollow(parameters, path):
    """A sparse safetensors file of fp32 zeros with the names and shapes of `parameters`."""
    header, end = {}, 0
    for name, parameter in parameters:
        start, end = end, end + 4 * math.prod(parameter.shape)
        header[name] = {"dtype": "F32", "shape": list(parameter.shape), "data_offsets": [start, end]}
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    with open(path, "wb") as file:
        file.write(struct.pack("<Q", len(text)) + text)
        file.truncate(file.tell() + end)
    return end
