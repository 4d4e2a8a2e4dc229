"""The pretrained networks behind the metrics. Each is fetched when a metric first asks for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import Any

from ..support.errors import SheenError
from ..support.libraries import require
from .config import ScoreConfig
from .tensors import Tensor, torch

VGG = "timm/vgg16.tv_in1k"
INCEPTION = "timm/inception_v3.tv_in1k"


class Networks:
    """Lives for one run, so that no weights stay on the device afterwards."""

    def __init__(self, config: ScoreConfig) -> None:
        self.config = config
        self.device = config.device

    def source(self, name: str) -> str:
        """The user's folder for a model if there is one, else its name on the hub."""
        return str(folder) if (folder := self._folder(name)) else name

    @cached_property
    def vgg(self) -> Any:
        """VGG16's convolutions."""
        return self._ready(self._timm(VGG).features).to(memory_format=torch.channels_last)

    @cached_property
    def lpips_heads(self) -> list[Tensor]:
        """The weight that LPIPS learned for each channel of five VGG16 layers."""
        file = Path(str(require("torchmetrics", "torchmetrics").__file__)).parent / "functional/image/lpips_models"
        heads = torch.load(file / "vgg.pth", map_location=self.device, weights_only=True)
        return [heads[f"lin{layer}.model.1.weight"].flatten() for layer in range(5)]

    @cached_property
    def inception(self) -> Any:
        return self._ready(self._timm(INCEPTION, num_classes=0))

    @cached_property
    def clip(self) -> tuple[Any, Any]:
        """The model and its processor."""
        transformers, source = require("transformers", "transformers"), self.source(self.config.clip_model)
        with self._loading(self.config.clip_model):
            model, loaded = transformers.CLIPModel.from_pretrained(source, output_loading_info=True)
            if loaded["missing_keys"]:  # transformers would fill them with noise
                raise ValueError("it is not a whole CLIP model")
            return self._ready(model), transformers.CLIPProcessor.from_pretrained(source)

    @cached_property
    def dreamsim(self) -> tuple[Any, Any]:
        """The model and its preprocessing. The library fetches its weights from its authors' releases."""
        load, hub = require("dreamsim", "dreamsim").dreamsim, torch.hub.get_dir()
        folder = Path(self.config.weights or hub) / "dreamsim"
        with self._loading("dreamsim"):
            folder.mkdir(parents=True, exist_ok=True)
            try:
                return load(device=self.device, cache_dir=str(folder), dreamsim_type=self.config.dreamsim_model)
            finally:
                torch.hub.set_dir(hub)  # DreamSim moves it for the whole process

    def _folder(self, name: str) -> Path | None:
        folder = Path(self.config.weights) / Path(name).name
        return folder if self.config.weights and folder.is_dir() else None

    def _timm(self, name: str, **options: Any) -> Any:
        create, folder = require("timm", "timm").create_model, self._folder(name)
        with self._loading(name):
            return create(f"local-dir:{folder}" if folder else f"hf-hub:{name}", pretrained=True, **options)

    def _ready(self, model: Any) -> Any:
        return model.eval().requires_grad_(False).to(self.device, torch.float32)

    @contextmanager
    def _loading(self, name: str) -> Iterator[None]:
        try:
            with torch.random.fork_rng(devices=[]):  # building a network draws from the generator that samplers use
                yield
        except Exception as error:  # each library has its own errors for a missing or damaged model
            folder = Path(self.config.weights or "<the folder given as --weights>") / Path(name).name
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise SheenError(
                f"Cannot load {name} ({cause}). Without a connection, put its files in {folder}."
            ) from error
