"""A training run to a model file."""

from pathlib import Path

import numpy as np
import safetensors.torch
import torch
from torch import nn
from torch.utils.flop_counter import FlopCounterMode

from dronespot.core.arrays import Floats, Pixels
from dronespot.core.card import Card
from dronespot.core.errors import UsageError
from dronespot.core.model_file import SUFFIX, Precision, write_model
from dronespot.inference.runtime import compile_graph
from dronespot.networks.scanner import Scanner
from dronespot.networks.verifier import Verifier
from dronespot.training import scanner_task, verifier_task
from dronespot.training.checkpoint import Checkpoint
from dronespot.training.graphs import Scan, Verify
from dronespot.training.quantise import quantise, score_error
from dronespot.training.run_folder import RunFolder

_MAX_FLOAT_ERROR, _MAX_INT8_ERROR = 0.01, 0.25


def export(run: RunFolder) -> tuple[Path, dict[str, float]]:
    """Write the run's best weights as a model file in its folder.

    Also returns how far each INT8 graph's scores are from float. Too far, and nothing is written.
    """
    classes = len(run.recipe.classes)
    scanner, verifier = Scanner(classes), Verifier(classes)
    networks: dict[str, nn.Module] = {"scanner": scanner, "verifier": verifier}
    seconds = 0.0
    for name, network in networks.items():
        if not run.checkpoint(name).exists():
            raise UsageError(f"{run.path}: the {name} is not trained yet; go on with --resume")
        checkpoint = Checkpoint.load(run.checkpoint(name))
        network.eval().load_state_dict(checkpoint.best)
        seconds += sum(past.seconds for past in checkpoint.history)

    graphs: dict[tuple[str, Precision], bytes] = {}
    errors = {}
    for name, module, samples in (
        ("scan", Scan(scanner), np.load(run.samples("scanner"))),
        ("verify", Verify(verifier), np.load(run.samples("verifier"))),
    ):
        graphs[name, "float"], graphs[name, "int8"], errors[name] = _convert(name, module, samples)

    path = run.path / f"{run.recipe.name}{SUFFIX}"
    write_model(path, _card(run, scanner, verifier, seconds), graphs, _weights(networks))
    return path, errors


def _convert(name: str, module: Scan | Verify, samples: Pixels) -> tuple[bytes, bytes, float]:
    calibration, check = samples[::2], samples[1::2]
    model = module.to_onnx()
    full, small = model.SerializeToString(), quantise(model, calibration).SerializeToString()
    with torch.inference_mode():
        expected = np.array([module(torch.from_numpy(one[None]))[1].max() for one in check])
    score_error(expected, _best_scores(full, check), _MAX_FLOAT_ERROR, f"float `{name}` graph")
    error = score_error(
        expected, _best_scores(small, check), _MAX_INT8_ERROR, f"INT8 `{name}` graph"
    )
    return full, small, error


def _best_scores(onnx: bytes, samples: Pixels) -> Floats:
    graph = compile_graph(onnx)
    return np.array([graph(np.ascontiguousarray(one[None]))[1].max() for one in samples])


def _weights(networks: dict[str, nn.Module]) -> bytes:
    # Norms and biases stay float32: a variance of raw bytes can overflow float16.
    return safetensors.torch.save(
        {
            f"{name}/{key}": (tensor.half() if tensor.ndim > 1 else tensor).contiguous()
            for name, network in networks.items()
            for key, tensor in network.state_dict().items()
        }
    )


def _card(run: RunFolder, scanner: Scanner, verifier: Verifier, seconds: float) -> Card:
    with FlopCounterMode(display=False) as counter, torch.no_grad():
        scanner(torch.zeros(1, 1080, 1920, 3, dtype=torch.uint8))
    recipe = run.recipe
    sources = ", ".join(Path(source.path).name for source in recipe.sources)
    origin = f", starting from {Path(run.inputs.start).name}" if run.inputs.start else ""
    return Card(
        name=recipe.name,
        classes=recipe.classes,
        threshold=recipe.threshold,
        scan=scanner_task.RULE,
        verify=verifier_task.RULE,
        parameters=sum(p.numel() for network in (scanner, verifier) for p in network.parameters()),
        gflops=round(counter.get_total_flops() / 1e9, 2),
        training=f"{seconds / 60:.0f} minutes on the train splits of {sources}{origin}",
        credits=recipe.credits,
    )
