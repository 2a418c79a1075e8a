"""What takes seconds to work out, and changes only with the installed code, is kept among the user's caches."""

import zlib
from collections.abc import Callable
from contextlib import suppress

from platformdirs import user_cache_path

from ..studies.shared_files import replacing


def cached(name: str, make: Callable[[], bytes]) -> bytes:
    """`name` must change with all that the result depends on. zlib's checksum tells whether a kept one is whole."""
    kept = user_cache_path("ideatrace") / f"{name}.zlib"
    with suppress(OSError, zlib.error):
        return zlib.decompress(kept.read_bytes())
    made = make()
    with suppress(OSError), replacing(kept, durable=False) as draft:
        draft.write_bytes(zlib.compress(made))
    return made
