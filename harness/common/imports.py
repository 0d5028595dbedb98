"""Importing large libraries quickly. Only a program's entry point may leave parts of them out."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec, module_from_spec
from types import ModuleType
from typing import Any


@contextmanager
def lasting_imports() -> Iterator[None]:
    """Modules live as long as the process. Searching them for garbage would take a quarter of its start."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def postpone_init(name: str) -> None:
    """Let a package's modules be imported one by one. Its `__init__` runs when one of its names is used."""
    if name in sys.modules:
        return
    spec = find_spec(name)
    assert spec and spec.loader
    loader = spec.loader
    package = sys.modules[name] = module_from_spec(spec)

    def load(attribute: str) -> Any:
        if attribute.startswith("__") or find_spec(f"{name}.{attribute}"):
            raise AttributeError(attribute)
        del vars(package)["__getattr__"]
        loader.exec_module(package)
        return getattr(package, attribute)

    vars(package)["__getattr__"] = load
    parent, _, own_name = name.rpartition(".")
    if parent:
        setattr(sys.modules[parent], own_name, package)


class _LeftOut:
    def __init__(self, *_args: object, **_keywords: object) -> None:
        raise ImportError(f"{type(self).__name__} was left out of this process, to start it sooner.")


class _LeftOutModule(ModuleType):
    def __getattr__(self, name: str) -> type:
        if name.startswith("__"):
            raise AttributeError(name)
        return type(f"{self.__name__}.{name}", (_LeftOut,), {})


@contextmanager
def leaving_out(*names: str) -> Iterator[None]:
    """What is imported in the block gets stand-ins for these modules, whose every name fails when it is used.

    This is for a library that imports all its features at once. A later import gets the real module.
    """
    stand_ins = {name: _LeftOutModule(name) for name in names if name not in sys.modules}
    sys.modules.update(stand_ins)
    try:
        yield
    finally:
        for name in stand_ins:
            del sys.modules[name]
