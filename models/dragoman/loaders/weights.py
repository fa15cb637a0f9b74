"""A checkpoint's tensors, in safetensors or PyTorch files, whole or in shards."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

from safetensors import safe_open
from torch import Tensor

from dragoman.checkpoint_files import INDEX, WEIGHT_FILES, existing, shards_in
from dragoman.errors import LoadError
from dragoman.loaders.torch_file import HoldsCode, TorchFile
from dragoman.nn.transformer import Weights


def on_first_use(open_weights: Callable[[], Weights]) -> Weights:
    """Weights whose files are opened and checked only when the first is asked for."""
    opened = cache(open_weights)
    return lambda name: opened()(name)


class WeightFiles:
    """Nothing that is read is kept, so a tensor is the caller's own to change and to free."""

    def __init__(self, folder: Path) -> None:
        paths = [folder / (name + suffix) for name in WEIGHT_FILES for suffix in ("", INDEX)]
        self.path = next(filter(Path.is_file, paths), paths[0])
        is_index = self.path.name.endswith(INDEX)
        self.shapes: dict[str, tuple[int, ...]] = {}
        self._homes: dict[str, Path] = {}
        self._torch_files: dict[Path, TorchFile] = {}
        for name in shards_in(self.path) if is_index else [self.path.name]:
            shapes = self._shapes_in(existing(folder / name))
            self.shapes |= shapes
            self._homes |= dict.fromkeys(shapes, folder / name)

    def _shapes_in(self, path: Path) -> dict[str, tuple[int, ...]]:
        with _explaining_damage(path):
            if path.suffix != ".safetensors":
                self._torch_files[path] = TorchFile(path)
                return self._torch_files[path].shapes
            with safe_open(path, "pt") as file:
                names = file.keys()
                return {name: tuple(file.get_slice(name).get_shape()) for name in names}

    def check(self, names: list[str], shape: tuple[int, ...]) -> None:
        """Fails unless these tensors, joined by rows, have this shape."""
        expected = (shape[0] // len(names), *shape[1:])
        for name in names:
            if name not in self.shapes:
                raise LoadError(f"{self.path} lacks the weight {name}")
            if self.shapes[name] != expected:
                raise LoadError(
                    f"{self._homes[name]}: {name} has shape {self.shapes[name]},"
                    f" but config.json implies {expected}"
                )

    def first_of(self, copies: list[str]) -> str:
        """The name to read a tied tensor by, given the most trusted first.

        The copies differ in some published OPUS-MT models, and the shared one is then right.
        """
        return next((name for name in copies if name in self.shapes), copies[0])

    def read(self, name: str) -> Tensor:
        path = self._homes[name]
        with _explaining_damage(path):
            if path in self._torch_files:
                return self._torch_files[path].read(name)
            with safe_open(path, "pt") as file:  # each read has a private mapping of its own
                tensor: Tensor = file.get_tensor(name)
            return tensor


@contextmanager
def _explaining_damage(path: Path) -> Iterator[None]:
    try:
        yield
    except HoldsCode as error:
        raise LoadError(
            f"{path} is damaged, or holds code as well as tensors, which is never run;"
            " get it again, or save it as safetensors"
        ) from error
    except (OSError, RuntimeError) as error:  # the file may be sound, and the memory short
        raise LoadError(f"{path} cannot be read ({_cause(error)})") from error
    except Exception as error:  # a pickle that is cut short raises many kinds
        raise LoadError(
            f"{path} is damaged ({_cause(error)}); delete it and get it again"
        ) from error


def _cause(error: Exception) -> str:
    return str(error).partition("\n")[0][:200] or type(error).__name__
