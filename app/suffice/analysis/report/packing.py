"""Named arrays as compressed bytes: numpy's .npz inside a Zstandard frame."""

import io
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

type Arrays = Mapping[str, NDArray[Any]]


def pack(arrays: Arrays) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, allow_pickle=False, **arrays)
    return bytes(pa.Codec("zstd").compress(buffer.getvalue(), asbytes=True))


def unpack(data: bytes) -> dict[str, NDArray[Any]]:
    with np.load(io.BytesIO(pa.input_stream(pa.py_buffer(data), "zstd").read())) as arrays:
        return dict(arrays)
