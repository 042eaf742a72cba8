"""Text columns: cleaned, sorted categoricals, built from each column's distinct values."""

import unicodedata
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
from numpy.typing import NDArray

type Cells = Any
"""An Arrow array, chunked or not, of any type."""
type Codes = NDArray[np.signedinteger[Any]]
type Text = pd.Categorical[Any]
pc: Any = pyarrow.compute
"""Arrow makes these functions as it loads, and their stubs take any array for a scalar."""

_PADDING = " \t\n\r\v\f\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"


class Coded(NamedTuple):
    """A column of text as `labels[codes]`. It is far cheaper to make than a categorical."""

    codes: Codes
    labels: Cells

    @classmethod
    def of(cls, codes: Codes, labels: Sequence[str]) -> Coded:
        return cls(codes, pa.array(labels, pa.large_string()))

    def take(self, rows: Codes) -> Coded:
        return Coded(self.codes[rows], self.labels)

    def among(self, *texts: str) -> NDArray[np.bool_]:
        found = pc.is_in(self.labels, pa.array(texts, self.labels.type))
        return np.array(found)[self.codes] if found.true_count else np.zeros(len(self.codes), bool)


def clean(text: str) -> str:
    """One spelling for text that looks the same. Postgres can't store a NUL."""
    return unicodedata.normalize("NFC", text.replace("\0", "")).strip(_PADDING)


def is_text(cells: Cells) -> bool:
    return bool(pa.types.is_string(cells.type) or pa.types.is_large_string(cells.type))


def cells_of(values: Sequence[Any]) -> Cells:
    """Python values as one array: of their own type if they share one, and otherwise as text."""
    kinds = set(map(type, values)) - {type(None)}
    try:
        if kinds <= {int, float} or kinds in ({str}, {bool}):
            return pa.array(values, from_pandas=True)
    except OverflowError, ValueError:
        pass  # An integer past 64 bits, or half of a surrogate pair.
    return pa.array([None if value is None else spell(value) for value in values], pa.string())


def cells_of_series(values: pd.Series[Any]) -> Cells:
    if values.dtype.kind in "biufM" or isinstance(values.dtype, pd.StringDtype):
        return pa.array(values, from_pandas=True)
    if isinstance(values.dtype, pd.CategoricalDtype):
        codes: Any = codes_of(values)
        labels = _whole(cells_of_series(values.cat.categories.to_series()))
        blank = codes < 0 if codes.min(initial=0) < 0 else None
        return pa.DictionaryArray.from_arrays(codes, labels, mask=blank, safe=False)
    return cells_of(values.astype(object).where(values.notna(), None).tolist())


def spell(value: Any) -> str:
    """A value as a spreadsheet shows it: the id 12.0 is "12"."""
    if isinstance(value, bool):
        return "true" if value else "false"
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return str(int(value))
    return str(value).encode(errors="replace").decode()


def distinct(cells: Cells) -> Coded:
    """Each cell's position among the cleaned texts that occur, in which a null is ""."""
    cells = _whole(cells if pa.types.is_dictionary(cells.type) else pc.dictionary_encode(cells))
    labels, codes = as_text(cells.dictionary), cells.indices
    labels = labels.fill_null("") if labels.null_count else labels
    if codes.null_count:
        codes = codes.cast(pa.int32()).fill_null(len(labels))
        labels = pa.concat_arrays([labels, pa.array([""], labels.type)])
    # Nearly all labels are plain ASCII with no padding, and skip the trip through Python.
    if pc.ascii_is_printable(labels).false_count or pc.ascii_trim_whitespace(labels) != labels:
        labels = pa.array(map(clean, labels.to_pylist()), labels.type)
    kept = _occurring(codes.to_numpy(), labels)
    if len(kept) < len(labels):
        codes = pc.index_in(labels, kept).take(codes)
    return Coded(codes.to_numpy(), kept)


def as_text(cells: Cells) -> Cells:
    if pa.types.is_floating(cells.type):
        # Arrow would write a long whole number with an exponent.
        numbers = cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        blank = np.isnan(numbers)
        whole = np.abs(numbers[~blank]).max(initial=0) < 2**53 and not (numbers[~blank] % 1).any()
        cells = pa.array(np.nan_to_num(numbers).astype(np.int64) if whole else numbers, mask=blank)
    return cells.cast(pa.large_string())


def text_column(cells: Cells) -> Text:
    return labelled(*distinct(cells))


def labelled(codes: Codes, labels: Cells) -> Text:
    """`labels[codes]`, with the labels that occur as its sorted categories."""
    categories = _occurring(codes, labels).sort()
    narrow = np.min_scalar_type(-len(categories) - 2)
    if categories != labels:
        position = pc.index_in(labels, categories).cast(pa.from_numpy_dtype(narrow))
        codes = position.take(codes).to_numpy()
    return _categorical(codes.astype(narrow, copy=False), pd.Index(pd.array(categories, "str")))


def occurs(codes: Codes, count: int) -> NDArray[np.bool_]:
    """Which numbers below `count` are among the codes. A sample usually shows that all are."""
    found = np.zeros(count, bool)
    found[codes[::31]] = True
    if not found.all():
        found[codes] = True
    return found


def constant(text: str, length: int) -> Text:
    return _categorical(np.zeros(length, np.int8), pd.Index([text][:length], dtype="str"))


def relabel(column: pd.Series[Any], labels: Sequence[str]) -> Text:
    """The column with a new label, which may repeat, for each of its categories."""
    return labelled(*Coded.of(codes_of(column), labels))


def codes_of(column: pd.Series[Any]) -> Codes:
    codes: Codes = column.array.codes
    return codes


def labels_of(column: pd.Series[Any]) -> Cells:
    """A text column's categories. Each use of `.cat` builds an accessor, which is far slower."""
    return _whole(pa.array(column.array.categories.array, pa.large_string()))


def concat_rows(frames: Sequence[pd.DataFrame]) -> pd.DataFrame:
    """One frame after another. Text stays categorical, and is "" where a frame lacks the column."""
    if len(frames) == 1:
        return frames[0].reset_index(drop=True)
    pieces = [dict(frame.items()) for frame in frames]
    lengths = [len(frame) for frame in frames]
    names = dict.fromkeys(name for piece in pieces for name in piece)
    columns = {name: _concat([piece.get(name) for piece in pieces], lengths) for name in names}
    return pd.DataFrame(columns, copy=False)


def concat_text(pieces: Sequence[Coded | None], lengths: Sequence[int]) -> Coded:
    """One column after another, and "" in place of each that is None."""
    labels = [pa.array([""], pa.large_string())]
    codes, row, known = np.zeros(sum(lengths), np.int32), 0, 1
    for piece, length in zip(pieces, lengths, strict=True):
        if piece is not None:
            np.add(piece.codes, known, out=codes[row : row + length], dtype=np.int32)
            labels.append(piece.labels)
            known += len(piece.labels)
        row += length
    return Coded(codes, pa.concat_arrays(labels))


def _concat(pieces: Sequence[pd.Series[Any] | None], lengths: Sequence[int]) -> Any:
    present = [piece for piece in pieces if piece is not None]
    if isinstance(present[0].dtype, pd.CategoricalDtype):
        texts = [None if one is None else Coded(codes_of(one), labels_of(one)) for one in pieces]
        return labelled(*concat_text(texts, lengths))
    values = pd.concat(present, ignore_index=True)
    if len(present) == len(pieces):
        return values
    rows = np.flatnonzero(np.repeat([piece is not None for piece in pieces], lengths))
    return values.set_axis(rows).reindex(pd.RangeIndex(sum(lengths)))


def _occurring(codes: Codes, labels: Cells) -> Cells:
    used = occurs(codes, len(labels))
    return pc.unique(labels if used.all() else labels.filter(used))


def _categorical(codes: Codes, categories: pd.Index[Any]) -> Text:
    return pd.Categorical.from_codes(codes, dtype=pd.CategoricalDtype(categories), validate=False)


def _whole(cells: Cells) -> Cells:
    if not isinstance(cells, pa.ChunkedArray):
        return cells
    return cells.chunk(0) if cells.num_chunks == 1 else cells.combine_chunks()
