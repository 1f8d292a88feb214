"""The plain cores within a model, each with a scene of the inputs that it really sees."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from splinefit_gui.base.arrays import column_ranges
from splinefit_gui.data.dataset import Dataset
from splinefit_gui.models.cores.blend import parts_of
from splinefit_gui.models.cores.core import Core
from splinefit_gui.models.cores.encodings import Encoding
from splinefit_gui.models.cores.levels import ByLevel, Encoded
from splinefit_gui.models.model import Model
from splinefit_gui.models.scaling import Scale
from splinefit_gui.models.support import Support
from splinefit_gui.reporting.numbers import level_of
from splinefit_gui.ui.scene import Cloud, Scene


class Part(NamedTuple):
    core: Core
    level: str = ""
    encoding: Encoding | None = None  # if it sees other inputs than the model's


def _level(model: Model, position: int, place: int) -> str:
    k = model.scaling.used[position]
    return level_of(model.scaling.inputs[k].codes[place], model.categories[model.inputs[k]])


def level_names(model: Model, core: ByLevel) -> list[str]:
    """Of its parts."""
    cells = (zip(core.cells.categories, own, strict=True) for own in core.cells.levels)
    return [", ".join(_level(model, *at) for at in cell) for cell in cells]


def plain_parts(model: Model, output: int) -> list[Part]:
    def within(core: Core, level: str = "", encoding: Encoding | None = None) -> list[Part]:
        if isinstance(core, Encoded):
            return within(core.core, level, core.encoding)
        if isinstance(core, ByLevel) and core.numbers:
            pairs = zip(core.parts, level_names(model, core), strict=True)
            return [each for part, name in pairs for each in within(part, name, Encoding(core.numbers, {}))]
        members = [member for member, share in parts_of(core) if share[output % len(share)]]
        return (
            [Part(core, level, encoding)]
            if members == [core]
            else [p for m in members for p in within(m, level, encoding)]
        )

    return within(model.core)


@lru_cache(maxsize=1)
def _inner_cloud(cloud: Cloud, names: tuple[str, ...], columns: tuple[tuple[int, float | None], ...]) -> Cloud:
    x = np.column_stack([cloud.x[:, k] if code is None else cloud.x[:, k] == code for k, code in columns])
    return Cloud(Dataset(names, cloud.data.outputs, cloud.y, 1.0 * x, ids=cloud.ids, dates=cloud.data.dates))


def seen_by(scene: Scene, model: Model, part: Part) -> tuple[Scene, Model]:
    """With an input for each level that the part tells apart, and none for the other categories."""
    if (encoding := part.encoding) is None:
        return scene, model
    used, scaling = [model.scaling.used[k] for k in encoding.numbers], model.scaling
    names, scales = [model.inputs[k] for k in used], [scaling.inputs[k] for k in used]
    columns: list[tuple[int, float | None]] = [(k, None) for k in used]
    for position, places in encoding.indicated.items():
        k = scaling.used[position]
        names += [f"{model.inputs[k]} = {_level(model, position, place)}" for place in places]
        scales += [Scale(float(encoding.shares[position][place])) for place in places]
        columns += [(k, scaling.inputs[k].codes[place]) for place in places]
    cloud = _inner_cloud(scene.cloud, tuple(names), tuple(columns))
    scaling = replace(scaling, inputs=tuple(scales), used=tuple(range(len(scales))))
    inner = Model(tuple(names), model.outputs, scaling, Support(*column_ranges(cloud.x), scaling.inputs), part.core)
    floors = (*(scale.log_floor for scale in scales), *scene.floors[-1:])
    return replace(scene, cloud=cloud, model=inner, floors=floors, compared=()), inner
