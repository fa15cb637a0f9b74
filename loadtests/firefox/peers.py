"""Installs Bergamot and fxtranslate once, and starts them with no network."""

import contextlib
import json
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from dragoman.checkpoint_files import firefox_files
from loadtests.benchmark.engines import cache_folder
from loadtests.firefox.spelling import Spelling

# From lines, and whether they go as one batch, to their translations and the seconds taken.
Timed = Callable[[Sequence[str], bool], tuple[list[str], float]]
_PACKAGES = ("bergamot==0.4.5", "fxtranslate==0.5.0")  # whose wheels need Python 3.10
_NO_NETWORK = ("unshare", "--user", "--map-root-user", "--net")


@dataclass(frozen=True, kw_only=True)
class Peer:
    engine: str = "bergamot"
    workers: int = 1
    shortlist: str | None = None
    precision: str = "int8shiftAll"  # Firefox uses int8shiftAlphaAll, with stored input scales
    batch_words: int = 1024

    def __str__(self) -> str:
        own = f", {self.precision}, {self.batch_words} words" * (self.engine == "bergamot")
        return f"{self.engine}, {self.workers} workers{own}" + ", shortlist" * bool(self.shortlist)


def peers_python() -> Path:
    home = cache_folder() / "firefox-peers"
    if not (home / "installed").exists():
        create = ["micromamba", "create", "-q", "-y", "-p", str(home), "-c", "conda-forge"]
        subprocess.run([*create, "python=3.10", "pip"], check=True, stdout=subprocess.DEVNULL)
        install = [str(home / "bin/python"), "-m", "pip", "install", "-q", "--no-deps"]
        subprocess.run([*install, *_PACKAGES], check=True)
        (home / "installed").touch()
    return home / "bin/python"


@contextlib.contextmanager
def running(peer: Peer, folder: Path) -> Iterator[Timed]:
    """The folder's files must not be gzipped."""
    model, *vocabularies = firefox_files(folder.absolute())
    start = _spelt_process if peer.engine == "fxtranslate" else _process
    with start(peer, model, vocabularies) as translate:
        yield translate


@contextlib.contextmanager
def _spelt_process(peer: Peer, model: Path, vocabularies: Sequence[Path]) -> Iterator[Timed]:
    # fxtranslate adds the source's tokens to a shortlist if the two vocabularies are the same.
    source, target = (Spelling(path, int(path != vocabularies[0])) for path in vocabularies)
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, name) for name in ("source.spm", "target.spm")]
        for path, spelling in zip(paths, (source, target), strict=True):
            path.write_bytes(spelling.vocabulary())
        with _process(peer, model, paths) as translate_spelt:

            def translate(lines: Sequence[str], batched: bool) -> tuple[list[str], float]:
                texts, seconds = translate_spelt(list(map(source.spell, lines)), batched)
                return list(map(target.read, texts)), seconds

            yield translate


@contextlib.contextmanager
def _process(peer: Peer, model: Path, vocabularies: Sequence[Path]) -> Iterator[Timed]:
    script = Path(__file__).with_name("peer_process.py")
    command = [*_NO_NETWORK, str(peers_python()), "-I", str(script)]
    pipe = subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True, bufsize=1) as process:

        def translate(lines: Sequence[str], batched: bool) -> tuple[list[str], float]:
            assert process.stdout
            print(json.dumps([list(lines), batched]), file=process.stdin)
            if not (reply := process.stdout.readline()):
                raise RuntimeError(f"{peer} stopped with status {process.wait()}")
            texts, seconds = json.loads(reply)
            return texts, seconds

        settings = asdict(peer) | {"model": str(model), "vocabularies": [*map(str, vocabularies)]}
        print(json.dumps(settings), file=process.stdin)
        yield translate
