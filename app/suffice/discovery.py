"""Finding the package's own modules and files."""

import pkgutil
from importlib import import_module
from pathlib import Path
from types import ModuleType


def modules_of(package: ModuleType) -> list[ModuleType]:
    """So that a feature adds its own file, and edits no list."""
    found = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    return [import_module(module.name) for module in found]


def shipped(name: str) -> Path:
    """A file or folder that a wheel carries inside the package, and a checkout has at its root."""
    package = Path(__file__).parent
    return package / name if (package / name).exists() else package.parents[1] / name
