"""A job's progress on its node: the bar, the time left, a preview and the losses."""

import logging
import time
from typing import Any

import comfy.model_management
import comfy.utils
from latent_preview import MAX_PREVIEW_RESOLUTION, Latent2RGBPreviewer
from server import PromptServer

from ..support.progress import Progress, Status

_BAR_STEPS = 1000
_SECONDS_BETWEEN_UPDATES = 0.5


def show_text(text: str, node_id: str) -> None:
    """Only to the client that queued the job. Without an id the host would send it to every browser."""
    if client := PromptServer.instance.client_id:
        PromptServer.instance.send_progress_text(text, node_id, client)


def node_progress(node_id: str, model: Any = None) -> Progress:
    """Also the point at which Cancel takes effect. With a `model`, latents are shown as previews."""
    bar = comfy.utils.ProgressBar(_BAR_STEPS)
    last_update = 0.0

    def report(status: Status) -> None:
        nonlocal last_update
        comfy.model_management.throw_exception_if_processing_interrupted()
        ends = status.fraction == 1 or (status.curve is not None and status.curve.is_complete)
        if not ends and time.monotonic() - last_update < _SECONDS_BETWEEN_UPDATES:
            return
        if status.is_notice:
            logging.warning("Sheen: %s.", status)
        else:
            last_update = time.monotonic()
        preview = None
        if model is not None and status.latent is not None:
            colors = model.model.latent_format
            previewer = Latent2RGBPreviewer(colors.latent_rgb_factors, colors.latent_rgb_factors_bias)
            preview = ("JPEG", previewer.decode_latent_to_preview(status.latent.cpu()), MAX_PREVIEW_RESOLUTION)
        bar.update_absolute(round(status.fraction * _BAR_STEPS), preview=preview)
        show_text(str(status), node_id)
        if status.curve and (server := PromptServer.instance).client_id:
            server.send_sync("sheen.curve", {"node": node_id, "curve": status.curve.summary()}, server.client_id)

    return Progress(report)
