"""The model file: one .npz of arrays and JSON, with no pickle. docs/model.md has the format."""

import hashlib
import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ff_model.arrays import Floats
from ff_model.errors import InputError
from ff_model.files import write_atomically
from ff_model.higher import PHRASE
from ff_model.lower import CLOCK_UNITS
from ff_model.model import Behaviour, Model
from ff_model.network import Network
from ff_model.scaling import Scaling
from ff_model.schedule import Primitives
from ff_model.segmentation import SHAPE_POINTS, Segmenter

FORMAT_VERSION = 1
_MAX_BYTES = 256 * 2**20
_DAMAGE = (
    zipfile.BadZipFile, zlib.error, EOFError, ValueError, LookupError, TypeError, RuntimeError,
    MemoryError,
)  # fmt: skip


def save(model: Model, path: Path | str) -> None:
    """Write a model. A failure leaves an earlier file at `path` as it was."""
    content = io.BytesIO()
    np.savez(content, **_to_arrays(model))
    write_atomically(Path(path), content.getvalue())


def require_replaceable(path: Path) -> None:
    """Raise InputError if saving at `path` would fail, or destroy another kind of file."""
    if not path.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {path.parent}.")
    if path.is_dir() or (path.exists() and path.suffix != ".npz" and not zipfile.is_zipfile(path)):
        raise InputError(f"{path} exists and is not a model, so it is not overwritten.")


def load(path: Path | str) -> Model:
    """Read a model. Raises InputError if the file is missing, damaged or too new."""
    try:
        if Path(path).stat().st_size == 0:
            raise InputError(f"The model {path} is empty.")
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
                raise InputError(f"{path} is larger than a model may be ({_MAX_BYTES >> 20} MB).")
            arrays = {
                name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name)))
                for name in archive.namelist()
            }
        description = json.loads(arrays.pop("description").item())
        if description["format"] > FORMAT_VERSION:
            raise InputError(f"The model {path} needs a newer release of ffmodel.")
        return _from_arrays(description, arrays)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read the model {path}: {error.strerror}.") from error
    except _DAMAGE as error:
        raise InputError(f"{path} is damaged, or is not a model: {error}.") from error


def digest(model: Model) -> str:
    """A short fingerprint, equal for models with equal content."""
    fingerprint = hashlib.sha256()
    for array in _to_arrays(model).values():
        fingerprint.update(array.tobytes())
    return fingerprint.hexdigest()[:16]


def _to_arrays(model: Model) -> dict[str, Any]:
    behaviours = model.behaviours.values()
    description = {
        "format": FORMAT_VERSION,
        "rate": float(model.rate),
        "channels": model.channels,
        "joints": model.joints,
        "primitives": model.primitives.names,
        "smoothing": model.segmenter.smoothing,
        "still": model.segmenter.still,
        "behaviours": [
            {"name": name, "length": behaviour.length, "error": behaviour.error}
            for name, behaviour in model.behaviours.items()
        ],
    }
    return {
        "description": np.array(json.dumps(description)),
        "centre": model.scaling.centre,
        "half_range": model.scaling.half_range,
        "primitive_codes": model.primitives.codes,
        "primitive_durations": model.primitives.durations,
        "primitive_starts": model.primitives.starts,
        "primitive_shapes": model.segmenter.shapes,
        "behaviour_starts": np.array([behaviour.start for behaviour in behaviours]),
        "behaviour_contexts": np.vstack([behaviour.contexts for behaviour in behaviours]),
        **{f"lower_{name}": values for name, values in model.lower.arrays().items()},
        **{f"higher_{name}": values for name, values in model.higher.arrays().items()},
    }


def _from_arrays(description: Mapping[str, Any], arrays: Mapping[str, Floats]) -> Model:
    if not all(np.isfinite(values).all() for values in arrays.values()):
        raise ValueError("it holds numbers that are not finite")
    channels, names = tuple(description["channels"]), tuple(description["primitives"])
    entries = description["behaviours"]
    width = arrays["primitive_codes"].shape[1]
    lower, higher = (
        _network("lower_", len(channels), arrays),
        _network("higher_", width + 1, arrays),
    )
    phrase_ends = np.cumsum([-(-entry["length"] // PHRASE) for entry in entries])

    expected = {
        "centre": (len(channels),),
        "half_range": (len(channels),),
        "primitive_codes": (len(names), lower.sizes.bias - CLOCK_UNITS),
        "primitive_durations": (len(names),),
        "primitive_starts": (len(names), len(channels)),
        "primitive_shapes": (len(names), len(SHAPE_POINTS) * len(channels)),
        "behaviour_starts": (len(entries), len(channels)),
        "behaviour_contexts": (phrase_ends[-1], higher.sizes.context),
        "higher_from_bias": (0, higher.sizes.hidden),
    }
    for name, shape in expected.items():
        if arrays[name].shape != shape:
            raise ValueError(f"{name} has the shape {arrays[name].shape}, not {shape}")
    positive = [description[name] for name in ("rate", "smoothing", "still")]
    positive += [*arrays["half_range"], *arrays["primitive_durations"]]
    if not all(0 < value < np.inf for value in positive + [entry["length"] for entry in entries]):
        raise ValueError("a rate, range or length is not positive")

    contexts = np.split(arrays["behaviour_contexts"], phrase_ends[:-1])
    return Model(
        rate=description["rate"],
        channels=channels,
        joints=tuple(description["joints"]),
        scaling=Scaling(arrays["centre"], arrays["half_range"]),
        segmenter=Segmenter(
            description["smoothing"], description["still"], arrays["primitive_shapes"]
        ),
        primitives=Primitives(
            names,
            arrays["primitive_codes"],
            arrays["primitive_durations"],
            arrays["primitive_starts"],
        ),
        lower=lower,
        higher=higher,
        behaviours={
            entry["name"]: Behaviour(start, context, entry["length"], entry["error"])
            for entry, start, context in zip(
                entries, arrays["behaviour_starts"], contexts, strict=True
            )
        },
    )


def _network(prefix: str, visible: int, arrays: Mapping[str, Floats]) -> Network:
    own = {name.removeprefix(prefix): a for name, a in arrays.items() if name.startswith(prefix)}
    return Network.from_arrays(visible, own)
