"""A recipe's networks, and the weights that they start from."""

import copy
from collections.abc import Collection

import huggingface_hub
import numpy as np
import onnx
import safetensors.torch
import torch
from google.protobuf.message import DecodeError
from torch import nn

from dronespot.core.errors import ModelError, UsageError
from dronespot.core.model_file import EXPERT, MOTION, ModelFile
from dronespot.networks.expert import Expert
from dronespot.networks.motion import MotionNet
from dronespot.networks.scanner import Scanner
from dronespot.networks.verifier import Verifier
from dronespot.training import narrow
from dronespot.training.checkpoint import Weights, under
from dronespot.training.recipe import AnchorRecipe, Recipe, VideoRecipe

Networks = dict[str, nn.Module]


def build_networks(recipe: Recipe) -> Networks:
    """With seeded random weights, under the names of their checkpoints."""
    torch.manual_seed(recipe.seed)
    classes = len(recipe.classes)
    if isinstance(recipe, AnchorRecipe):
        return {"detector": recipe.design.build(classes)}
    if isinstance(recipe, VideoRecipe):
        return {MOTION: MotionNet()}
    networks: Networks = {
        "scanner": Scanner(classes, recipe.luma),
        "verifier": Verifier(len(recipe.labels)),
    }
    return networks | {EXPERT: Expert(len(recipe.labels))} if recipe.expert.share else networks


def pack(networks: Networks, start: ModelFile | None = None, kept: Collection[str] = ()) -> bytes:
    """With the `kept` networks of `start`. The expert's large tensors are only in its graph."""
    theirs = safetensors.torch.load(start.weights()) if start and kept else {}
    # Norms, biases and anchors stay float32: a variance of raw bytes can overflow float16.
    return safetensors.torch.save(
        {key: tensor for key, tensor in theirs.items() if key.partition("/")[0] in kept}
        | {
            f"{name}/{key}": (tensor.half() if tensor.ndim in (2, 4) else tensor).contiguous()
            for name, network in networks.items()
            for key, tensor in network.state_dict().items()
            if name != EXPERT or tensor.numel() < narrow.LEAST_FOR_BYTES
        }
    )


def load_model(networks: Networks, file: ModelFile) -> None:
    """An expert or a motion network is left as it is if the model has none."""
    try:
        weights = safetensors.torch.load(file.weights())
        for name, network in networks.items():
            own = under(weights, name)
            if name in (EXPERT, MOTION) and name not in file.graph_names():
                continue
            if name == EXPERT:
                own |= _in_graph(file)
            if isinstance(network, Verifier | Expert):  # one of the two may know no look-alikes
                for key, rows in network.logits.state_dict(prefix="logits.").items():
                    own[key] = torch.cat([own[key], rows[len(own[key]) :]])[: len(rows)]
            if isinstance(network, Scanner) and network.luma:  # what it made of a grey picture
                own["stem.conv.weight"] = own["stem.conv.weight"].float().sum(1, keepdim=True)
            network.load_state_dict(own)
    except (KeyError, RuntimeError, DecodeError, safetensors.SafetensorError) as error:
        raise UsageError(f"{file.path}: its weights do not fit this recipe's network") from error


def _in_graph(file: ModelFile) -> Weights:
    graph = onnx.load_from_string(file.graph(EXPERT, "int8"))
    arrays = narrow.from_bytes(graph, np.random.default_rng(0))
    return {name.removeprefix("verifier."): torch.from_numpy(a) for name, a in arrays.items()}


def rewind_backbone(network: Expert, pretrained: str, share: float) -> None:
    """Interpolate between the tuned and the pretrained weights (Wortsman et al., 2022)."""
    tuned = copy.deepcopy(network.backbone)
    load_backbone(network, pretrained)
    for weight, own in zip(network.backbone.parameters(), tuned.parameters(), strict=True):
        weight.data.lerp_(own.data, 1 - share)


def load_backbone(network: Verifier | Expert, pretrained: str) -> None:
    repository, _, revision = pretrained.partition("@")
    try:
        path = huggingface_hub.hf_hub_download(
            repository, "model.safetensors", revision=revision or None
        )
        network.backbone.load_timm(safetensors.torch.load_file(path))
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise ModelError(f"{pretrained}: the backbone cannot be had ({error})") from error
