"""A recipe's networks, and the weights that they start from."""

import huggingface_hub
import safetensors.torch
import torch
from torch import nn

from dronespot.core.errors import ModelError, UsageError
from dronespot.core.model_file import ModelFile
from dronespot.networks.scanner import Scanner
from dronespot.networks.verifier import Verifier
from dronespot.training.checkpoint import under
from dronespot.training.recipe import AnchorRecipe, Recipe

Networks = dict[str, nn.Module]


def build_networks(recipe: Recipe) -> Networks:
    """With seeded random weights, under the names of their checkpoints."""
    torch.manual_seed(recipe.seed)
    classes = len(recipe.classes)
    if isinstance(recipe, AnchorRecipe):
        return {"detector": recipe.design.build(classes)}
    return {"scanner": Scanner(classes), "verifier": Verifier(len(recipe.labels))}


def pack(networks: Networks) -> bytes:
    # Norms, biases and anchors stay float32: a variance of raw bytes can overflow float16.
    return safetensors.torch.save(
        {
            f"{name}/{key}": (tensor.half() if tensor.ndim in (2, 4) else tensor).contiguous()
            for name, network in networks.items()
            for key, tensor in network.state_dict().items()
        }
    )


def load_model(networks: Networks, model: str) -> None:
    try:
        weights = safetensors.torch.load(ModelFile.open(model).weights())
        for name, network in networks.items():
            own = under(weights, name)
            if isinstance(network, Verifier):  # one of the two may know no look-alikes
                for key, rows in network.logits.state_dict(prefix="logits.").items():
                    own[key] = torch.cat([own[key], rows[len(own[key]) :]])[: len(rows)]
            network.load_state_dict(own)
    except (KeyError, RuntimeError, safetensors.SafetensorError) as error:
        raise UsageError(f"{model}: its weights do not fit this recipe's network") from error


def load_backbone(verifier: Verifier, pretrained: str) -> None:
    repository, _, revision = pretrained.partition("@")
    try:
        path = huggingface_hub.hf_hub_download(
            repository, "model.safetensors", revision=revision or None
        )
        verifier.backbone.load_timm(safetensors.torch.load_file(path))
    except (OSError, ValueError, KeyError, RuntimeError) as error:
        raise ModelError(f"{pretrained}: the backbone cannot be had ({error})") from error
