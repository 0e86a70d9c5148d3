"""The model in use, which can be switched while cameras are watched."""

from dronespot.core.errors import DronespotError, UsageError
from dronespot.live.config import Config
from dronespot.live.storage.store import Store
from dronespot.pipeline.detector import Detector

FOLDER = "models"


class Models:
    """The choice is between the configured model and those in the data folder.

    It is kept until the configuration names another model.
    """

    def __init__(self, config: Config, store: Store, configured: Detector | None = None) -> None:
        self._config, self._store, self._folder = config, store, store.folder / FOLDER
        self.detector = self._configured = configured or self._load(config.model)
        self.name, self.fault = config.model, ""
        chosen_over, chosen = store.setting("model", (None, None))
        try:
            if chosen_over == config.model:
                self.switch(chosen)
        except DronespotError as error:
            self.fault = f"the model {config.model} is used in place of {chosen}: {error}"

    def choices(self) -> list[str]:
        files = sorted(self._folder.rglob("*.dronespot"))
        return [self._config.model, *(f.relative_to(self._store.folder).as_posix() for f in files)]

    def switch(self, name: str) -> None:
        """If it raises, the model in use stays."""
        if name not in self.choices():
            raise UsageError("there is no such model in the data folder")
        is_configured = name == self._config.model
        detector = self._configured if is_configured else self._load(str(self._store.folder / name))
        self.detector, self.name, self.fault = detector, name, ""
        self._store.set("model", (self._config.model, name))

    def _load(self, model: str) -> Detector:
        config = self._config
        return Detector(
            model, threshold=config.threshold, device=config.device, precision=config.precision
        )
