"""The unit at the end of a column's name, as in `T (°C)`."""

import re

_UNIT = re.compile(r"\s*[(\[][^()\[\]]*[)\]]$")


def without_unit(name: str) -> str:
    return _UNIT.sub("", name) or name
