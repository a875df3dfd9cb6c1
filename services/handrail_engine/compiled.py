"""`kernel`, the one way in which the engine compiles a hot loop."""

import functools
import hashlib
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast, overload

import numba
from filelock import FileLock
from numba.core import config
from numba.core.caching import FunctionCache
from platformdirs import user_cache_path

FOLDERS_KEPT = 8
"""For each package, so that several installed versions can take turns without recompiling."""

_choosing_folder = threading.Lock()


@overload
def kernel[Function: Callable[..., Any]](function: Function, /) -> Function: ...
@overload
def kernel[Function: Callable[..., Any]](**options: Any) -> Callable[[Function], Function]: ...
def kernel(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit` with these options, releasing the GIL, and cached for the user.

    A kernel may call only kernels of its own package (the folder of its file), whose source keys the cache.
    """
    if function is None:
        return functools.partial(kernel, **options)
    compiled = cast(Any, numba.njit(**{"nogil": True, **options})(function))
    with suppress(OSError):  # With nowhere to write, each process compiles for itself.
        compiled._cache = _SharedCache(function, _cache_folder(Path(function.__code__.co_filename).parent))
    return compiled


class _SharedCache(FunctionCache):
    """numba's cache, in a folder of our choice, and safe when several processes fill it at once."""

    def __init__(self, function: Callable[..., Any], folder: Path) -> None:
        # numba numbers its files from an index that it reads and rewrites with no lock, so two
        # processes that compile different signatures could be served each other's code.
        self._lock = FileLock(folder.parent / "lock")
        settings = cast(Any, config)
        with _choosing_folder:
            usual, settings.CACHE_DIR = settings.CACHE_DIR, str(folder)
            try:
                super().__init__(function)  # type: ignore[no-untyped-call]
            finally:
                settings.CACHE_DIR = usual

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError), self._lock:
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


@functools.cache
def _cache_folder(package: Path) -> Path:
    """A folder named for the package's source: numba alone misses a change to a callee in another file."""
    digest = hashlib.sha256(numba.__version__.encode())
    for source in [Path(__file__), *sorted(package.glob("*.py"))]:
        digest.update(source.read_bytes())
    versions = user_cache_path("handrail") / "kernels" / package.name
    folder = versions / digest.hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(versions / "lock"):
        folder.touch()
        newest_first = sorted(filter(Path.is_dir, versions.iterdir()), key=lambda old: -old.stat().st_mtime)
        for old in newest_first[FOLDERS_KEPT:]:
            shutil.rmtree(old, ignore_errors=True)
    return folder
