"""Everything that decides a training run, read from TOML."""

from importlib import resources
from pathlib import Path
from typing import Annotated, Literal

import msgspec

from dronespot.core.card import Count, Credit, Names, Share
from dronespot.core.errors import InputError, UsageError
from dronespot.datasets.rows import read_text

Weight = Annotated[float, msgspec.Meta(ge=0)]


class _Settings(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    pass


class Source(_Settings, frozen=True):
    """A dataset under the data folder. Only its `train` split is ever read."""

    path: str
    layout: Literal["yolo", "clips"] = "yolo"
    objects: Weight = 1.0
    """How often its labelled objects are drawn, relative to the other sources'."""
    scenery: Weight = 1.0
    """How often it serves as a backdrop and is searched for false alarms."""
    loose_boxes: bool = False
    frame_step: Count = 20
    """Of clips, one frame in this many is used."""


class Schedule(_Settings, frozen=True):
    """How long and how fast one network learns. Each round ends with a checkpoint."""

    rounds: Count
    steps_per_round: Count
    batch_size: Count
    learning_rate: Weight
    weight_decay: Weight = 0.05
    warm_up: Share = 0.03

    @property
    def steps(self) -> int:
        return self.rounds * self.steps_per_round


class Recipe(_Settings, frozen=True):
    name: Annotated[str, msgspec.Meta(pattern=r"^\w[\w.+-]*$")]
    classes: Names
    """What the model finds. Labelled objects of other classes teach it what to leave out."""
    threshold: Share
    sources: Annotated[tuple[Source, ...], msgspec.Meta(min_length=1)]
    scanner: Schedule
    verifier: Schedule
    pretrained: str = ""
    """The Hugging Face repository of the verifier's backbone, as `name` or `name@revision`."""
    seed: Annotated[int, msgspec.Meta(ge=0)] = 0
    held_out: Share = 0.03
    """The share of files set aside to choose the best checkpoint and to check the export."""
    drawn_drones: Count = 3000
    mined_pictures: Count = 700
    """Pictures searched for false alarms before each round."""
    credits: tuple[Credit, ...] = ()


def load_recipe(recipe: str | Path) -> Recipe:
    """A shipped recipe by name, or a TOML file."""
    folder = Path(str(resources.files("dronespot.training") / "recipes"))
    shipped = {path.stem: path for path in sorted(folder.glob("*.toml"))}
    path = shipped.get(str(recipe), Path(recipe))
    if not path.is_file():
        raise UsageError(f"{recipe}: neither a file nor a shipped recipe ({', '.join(shipped)})")
    try:
        return msgspec.toml.decode(read_text(path), type=Recipe)
    except msgspec.DecodeError as error:
        raise UsageError(f"{path}: {error}") from error
    except InputError as error:
        raise UsageError(str(error)) from error
