"""A model's replica."""

import gc
import sys
from collections.abc import Sequence

from dragoman.errors import DragomanError
from dragoman.languages import Item
from dragoman.options import Options
from dragoman.results import ModelInfo
from dragoman.runtime import Runtime
from dragoman_serve.backend import Outcome
from dragoman_serve.ray_setup import confine_replica_port

_SWITCH_SECONDS = 0.0005  # how long the engine may wait for the GIL; Python's 5 ms is many steps


class ModelReplica:
    def __init__(self, name: str, folder: str, runtime: Runtime) -> None:
        # Imported here so that only this process loads torch.
        from dragoman.loaders.families import open_checkpoint
        from dragoman.translator import Translator

        confine_replica_port()
        sys.setswitchinterval(_SWITCH_SECONDS)
        self._translator = Translator(name, open_checkpoint(folder), runtime)
        pair = self._translator.info.pairs[0]
        self._translator.translate("Ready.", source=pair.source, target=pair.target)
        gc.freeze()  # a full collection would otherwise walk all of torch, in the middle of a step

    async def describe(self) -> ModelInfo:
        return self._translator.info

    async def translate(self, items: Sequence[Item], options: Options) -> Outcome | DragomanError:
        """The caller's errors are returned, since Ray would log a raised one with its text."""
        try:
            run = self._translator.prepare(items, options)
            async for _ in run.progress_async():
                pass
        except DragomanError as error:
            return error
        return Outcome(run.results, run.queue_seconds, run.inference_seconds)
