"""The model file: a zip of one JSON description and plain arrays. Loading runs nothing from it."""

import hashlib
import io
import json
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from medsift import __version__
from medsift.classes import Classes
from medsift.classify.calibration import Calibration
from medsift.classify.classifier import Classifier, Member
from medsift.classify.combining import Mean, Stack
from medsift.classify.detecting import SignalFeatures
from medsift.classify.features import TableFeatures, TextFeatures
from medsift.errors import MedsiftError
from medsift.files import PathLike, check_readable, check_unpacked_size, whole_file
from medsift.learners import predictors
from medsift.learners.trees import Trees
from medsift.tabular.columns import Column
from medsift.tabular.cutting import Cutter
from medsift.tabular.encoding import Encoder
from medsift.textproc.stems import TextSettings
from medsift.textproc.terms import Vocabulary
from medsift.textproc.weights import TermWeights

FORMAT_VERSION = 1

T = TypeVar("T")

# These classes' names and fields, and those of Model, are the format: renaming one needs a migration.
_PARTS: dict[str, Any] = {
    part.__name__: part
    for part in (
        *(Classifier, Classes, Member, Calibration, Mean, Stack, Trees),
        *(predictors.Linear, predictors.Gaussian, predictors.Neighbours, predictors.Kernel),
        *(predictors.Network, predictors.Average),
        *(TextFeatures, Vocabulary, TextSettings, TermWeights, TableFeatures, Column, Encoder),
        *(SignalFeatures, Cutter),
    )
}


def _files(model: Any) -> dict[str, bytes]:
    files: dict[str, bytes] = {}
    description = {"format": FORMAT_VERSION, "medsift": __version__, "model": _encode(model, files)}
    return files | {"model.json": json.dumps(description).encode()}


def digest(model: Any) -> str:
    return hashlib.sha256(b"".join(_files(model).values())).hexdigest()


def save(model: Any, path: PathLike) -> None:
    with whole_file(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in _files(model).items():
            # A fixed date makes equal models equal files. Unpacked arrays load faster.
            archive.writestr(zipfile.ZipInfo(name), content)


@contextmanager
def opened(path: Path, kind: Callable[..., T]) -> Iterator[T]:
    """The model in a file, made as a ``kind``. A failure within the block, too, is reported as damage."""
    check_readable(path)
    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked_size(path, sum(entry.file_size for entry in archive.infolist()))
            description = json.loads(archive.read("model.json"))
            if description["format"] <= FORMAT_VERSION:
                yield kind(**_decode({"dict": description["model"]["fields"]}, archive))
                return
    except Exception as error:  # Any part of the file may be damaged, and each fails in its own way.
        raise MedsiftError(
            f"{path} is not a medsift model, or is damaged ({str(error)[:120]}); make one with medsift train"
        ) from None
    raise MedsiftError(
        f"{path} has model format {description['format']}, newer than this medsift's {FORMAT_VERSION}; upgrade medsift"
    )


def _encode(value: Any, files: dict[str, bytes]) -> Any:
    if is_dataclass(value):
        content = {item.name: _encode(getattr(value, item.name), files) for item in fields(value)}
        return {"part": type(value).__name__, "fields": content}
    if isinstance(value, np.ndarray):
        name, stream = f"{len(files)}.npy", io.BytesIO()
        np.save(stream, value, allow_pickle=False)
        files[name] = stream.getvalue()
        return {"array": name}
    if isinstance(value, dict):
        return {"dict": {key: _encode(item, files) for key, item in value.items()}}
    if isinstance(value, list | tuple):
        items = list(value) if value and isinstance(value[0], str) else [_encode(item, files) for item in value]
        return {"tuple" if isinstance(value, tuple) else "list": items}
    return value.item() if isinstance(value, np.generic) else value


def _decode(value: Any, archive: zipfile.ZipFile) -> Any:
    match value:
        case {"part": name, "fields": content}:
            return _PARTS[name](**{key: _decode(item, archive) for key, item in content.items()})
        case {"array": name}:
            return np.lib.format.read_array(io.BytesIO(archive.read(name)), allow_pickle=False)
        case {"dict": content}:
            return {key: _decode(item, archive) for key, item in content.items()}
        case {"list": items} | {"tuple": items}:
            decoded = [_decode(item, archive) if isinstance(item, dict) else item for item in items]
            return tuple(decoded) if "tuple" in value else decoded
    return value
