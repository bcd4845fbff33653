"""Converts a bank and its stages to and from the JSON values and arrays of a model file.

The kernels check nothing, so unpacking checks all that they rely on.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from corrfd.detection.bank import Bank
from corrfd.detection.stage import Stage
from corrfd.features.channels import GradientChannels
from corrfd.features.learned import LearnedChannels
from corrfd.kernels.convolution import Layer
from corrfd.kernels.network import Network

MAX_STAGES = 8
_LARGEST = 1e4
_BANK_NUMBERS = "face", "per_octave", "threshold"

Header = dict[str, Any]
Arrays = dict[str, np.ndarray]


def pack(bank: Bank, stages: Sequence[Stage]) -> tuple[Header, Arrays]:
    """The header and arrays of a bank and its stages. A net that several stages share is stored once."""
    arrays = {"bank.filters": bank.filters, "bank.offsets": bank.offsets, "bank.poses": bank.poses}
    if bank.mean_faces is not None:
        arrays["bank.mean_faces"] = bank.mean_faces

    def store(name: str, layers: Sequence[Layer]) -> Header:
        for k, layer in enumerate(layers):
            arrays[f"{name}.{k}.weights"], arrays[f"{name}.{k}.bias"] = layer.weights, layer.bias
        return {"strides": [layer.stride for layer in layers]}

    networks = list(dict.fromkeys(stage.network for stage in stages))
    channels = bank.channels
    header = {
        "bank": {key: getattr(bank, key) for key in ("names", "margin", *_BANK_NUMBERS)},
        "channels": store("channels", channels.network.layers)
        if isinstance(channels, LearnedChannels)
        else None,
        "networks": [{"side": net.side} | store(f"net{n}", net.layers) for n, net in enumerate(networks)],
        "stages": [vars(stage) | {"network": networks.index(stage.network)} for stage in stages],
    }
    return header, arrays


def unpack(header: Header, arrays: Arrays) -> tuple[Bank, list[Stage]]:
    """The inverse of `pack`, for any released version of the format."""
    if header.get("version") == 1:
        header, arrays = _from_version_1(header, arrays)
    if not all(array.dtype.kind == "f" and (abs(array) < _LARGEST).all() for array in arrays.values()):
        raise ValueError("its weights are not all finite numbers of a sane size")
    if max(len(header["networks"]), len(header["stages"])) > MAX_STAGES:
        raise ValueError(f"it has more than {MAX_STAGES} stages")

    def layers(name: str, about: Header) -> list[Layer]:
        return [
            Layer(arrays[f"{name}.{k}.weights"], arrays[f"{name}.{k}.bias"], int(stride))
            for k, stride in enumerate(about["strides"])
        ]

    learned = header["channels"] is not None
    bank = Bank(
        tuple(map(str, header["bank"]["names"])),
        LearnedChannels(layers("channels", header["channels"])) if learned else GradientChannels(),
        arrays["bank.filters"],
        arrays["bank.offsets"],
        arrays["bank.poses"],
        **{key: number(header["bank"][key]) for key in _BANK_NUMBERS},
        margin=number(header["bank"].get("margin", Bank.margin)),
        mean_faces=arrays.get("bank.mean_faces"),
    )
    networks = [Network(int(net["side"]), layers(f"net{n}", net)) for n, net in enumerate(header["networks"])]
    stages = [_stage(about, networks[about["network"]], bank) for about in header["stages"]]
    if len({"bank", *(stage.name for stage in stages)}) <= len(stages):
        raise ValueError("two of its stages have the same name")
    return bank, stages


def number(value: Any) -> float:
    """A value of the header as a finite number of a sane size."""
    if not abs(float(value)) < _LARGEST:
        raise ValueError(f"{value!r} is out of range")
    return float(value)


def _stage(about: Header, network: Network, bank: Bank) -> Stage:
    span = None if about["span"] is None else number(about["span"])
    if span is None:
        fits = (network.side, network.depth) == (1, bank.filters[0].size)
    else:
        fits = network.depth == 1 and 0.5 <= span <= 4
    if not fits:
        raise ValueError(f"the net of stage {about['name']!r} does not fit its input")
    fields: Header = {
        key: number(about[key]) for key in ("threshold", "overlap", "earlier_weight", "correction")
    }
    if not 0 <= fields["correction"] <= 1:
        raise ValueError(f"the correction of stage {about['name']!r} must be from 0 to 1")
    fields |= {key: bool(about[key]) for key in ("mirrored", "corrects_roll")}
    return Stage(str(about["name"]), network, span, **fields)


def _from_version_1(header: Header, arrays: Arrays) -> tuple[Header, Arrays]:
    """Migrate a model of version 1, which has gradient channels and knows only upright faces of one size.

    Its stages marked a mirrored patch by a negative span, and the channels by a span of 0. A stage whose
    `carry` was at least a half applied only part of its correction.
    """
    stages = []
    for stage in header["stages"]:
        span, carry = number(stage["span"]), number(stage["carry"])
        changes = {"span": abs(span) or None, "mirrored": span < 0, "corrects_roll": False}
        stages.append(stage | changes | {"earlier_weight": carry, "correction": 0.6 if carry >= 0.5 else 1.0})
    poses = np.zeros((len(arrays["bank.offsets"]), 2), np.float32)
    return header | {"channels": None, "stages": stages}, arrays | {"bank.poses": poses}
