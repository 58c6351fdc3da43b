"""The document-term matrix as CSV, as sparse ARFF for WEKA, or as SciPy's npz."""

import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy import sparse

from medsift.errors import MedsiftError
from medsift.files import PathLike, whole_file
from medsift.output import check_suffix, write_rows

SUFFIXES = (".csv", ".arff", ".npz")
MAX_CSV_CELLS = 2_000_000_000


@dataclass
class TermMatrix:
    """Documents by terms. An unlabelled document's label is empty."""

    values: sparse.csr_matrix
    terms: list[str]
    ids: Sequence[str]
    labels: Sequence[str]
    notes: Sequence[str] = ()

    def save(self, path: PathLike) -> None:
        suffix = check_suffix(path, SUFFIXES)
        self.values.sort_indices()
        if suffix == ".csv":
            self._write_csv(path)
            return
        with whole_file(path) as draft:
            (self._write_arff if suffix == ".arff" else self._write_npz)(draft)

    def _distinct_terms(self) -> list[str]:
        """The words "id", "label" and "class" must not pass for the columns of those names."""
        return [f"{term} (term)" if term.lower() in ("id", "label", "class") else term for term in self.terms]

    def _entries(self) -> Iterator[Iterator[tuple[int, str]]]:
        starts, columns, values = self.values.indptr, self.values.indices, self.values.data
        for start, stop in pairwise(starts):
            shown = (f"{value:.7g}" for value in values[start:stop].tolist())
            yield zip(columns[start:stop].tolist(), shown, strict=True)

    def _write_csv(self, path: PathLike) -> None:
        height, width = self.values.shape
        if height * width > MAX_CSV_CELLS:
            raise MedsiftError(
                f"{height:,} × {width:,} cells are over the limit of {MAX_CSV_CELLS:,} for CSV; "
                "write .npz or .arff, or raise --min-df"
            )

        def rows() -> Iterator[list[object]]:
            for name, label, entries in zip(self.ids, self.labels, self._entries(), strict=True):
                cells: list[object] = [name, *[0] * width, label]
                for column, value in entries:
                    cells[column + 1] = value
                yield cells

        write_rows(["id", *self._distinct_terms(), "label"], rows(), path)

    def _write_arff(self, path: Path) -> None:
        classes = sorted(set(self.labels) - {""})
        with path.open("w", encoding="utf-8", newline="\n") as stream:
            stream.write("@relation medsift\n\n")
            stream.writelines(f"@attribute {_quoted(term)} numeric\n" for term in self._distinct_terms())
            if classes:
                stream.write(f"@attribute class {{{','.join(map(_quoted, classes))}}}\n")
            stream.write("\n@data\n")
            for label, entries in zip(self.labels, self._entries(), strict=True):
                cells = [f"{column} {value}" for column, value in entries]
                if classes:
                    cells.append(f"{len(self.terms)} {_quoted(label) if label else '?'}")
                stream.write(f"{{{','.join(cells)}}}\n")

    def _write_npz(self, path: Path) -> None:
        matrix = self.values
        # These five arrays are what scipy.sparse.load_npz reads.
        arrays = {"format": b"csr"} | {name: getattr(matrix, name) for name in ("shape", "data", "indices", "indptr")}
        names = {name: np.array(getattr(self, name), str) for name in ("terms", "ids", "labels")}
        # NumPy's own writer packs at a level that takes five times as long.
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, array in (arrays | names).items():
                with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                    np.save(stream, array)


def _quoted(text: str) -> str:
    return "'" + text.replace("\\", "\\\\").replace("'", "\\'") + "'"
