"""A bank and its stages as JSON values and arrays. Unpacking checks all that the kernels rely on."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from corrfd.detection.bank import Bank
from corrfd.detection.verifier import Stage
from corrfd.kernels.network import Layer, Network

MAX_STAGES = 8
_LARGEST = 1e4

Header = dict[str, Any]
Arrays = dict[str, np.ndarray]


def pack(bank: Bank, stages: Sequence[Stage]) -> tuple[Header, Arrays]:
    networks = list(dict.fromkeys(stage.network for stage in stages))
    arrays = {"bank.filters": bank.filters, "bank.offsets": bank.offsets}
    for n, network in enumerate(networks):
        for k, layer in enumerate(network.layers):
            arrays[f"net{n}.{k}.weights"], arrays[f"net{n}.{k}.bias"] = layer.weights, layer.bias
    header = {
        "bank": {key: getattr(bank, key) for key in ("names", "face", "threshold", "per_octave")},
        "networks": [{"side": n.side, "strides": [layer.stride for layer in n.layers]} for n in networks],
        "stages": [vars(stage) | {"network": networks.index(stage.network)} for stage in stages],
    }
    return header, arrays


def unpack(header: Header, arrays: Arrays) -> tuple[Bank, list[Stage]]:
    if not all(array.dtype.kind == "f" and (abs(array) < _LARGEST).all() for array in arrays.values()):
        raise ValueError("its weights are not all finite numbers of a sane size")
    if max(len(header["networks"]), len(header["stages"])) > MAX_STAGES:
        raise ValueError(f"it has more than {MAX_STAGES} stages")
    about = header["bank"]
    numbers = (number(about[key]) for key in ("face", "threshold", "per_octave"))
    bank = Bank(tuple(map(str, about["names"])), arrays["bank.filters"], arrays["bank.offsets"], *numbers)
    networks = [_network(about, arrays, f"net{n}") for n, about in enumerate(header["networks"])]
    stages = [_stage(about, networks[about["network"]], bank) for about in header["stages"]]
    if len({"bank", *(stage.name for stage in stages)}) <= len(stages):
        raise ValueError("two of its stages have the same name")
    return bank, stages


def number(value: Any) -> float:
    if not abs(float(value)) < _LARGEST:
        raise ValueError(f"{value!r} is out of range")
    return float(value)


def _network(about: Header, arrays: Arrays, name: str) -> Network:
    layers = [
        Layer(arrays[f"{name}.{k}.weights"], arrays[f"{name}.{k}.bias"], int(stride))
        for k, stride in enumerate(about["strides"])
    ]
    return Network(int(about["side"]), layers)


def _stage(about: Header, network: Network, bank: Bank) -> Stage:
    span, threshold, overlap, carry = (
        number(about[key]) for key in ("span", "threshold", "overlap", "carry")
    )
    on_patches = network.depth == 1 and 0.5 <= abs(span) <= 4
    on_channels = span == 0 and (network.side, network.depth) == (1, bank.filters[0].size)
    if not (on_patches or on_channels):
        raise ValueError(f"the net of stage {about['name']!r} does not fit its input")
    return Stage(str(about["name"]), network, span, threshold, overlap, carry)
