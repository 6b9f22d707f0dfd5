"""The local store: Parquet files, read in process."""

import shlex
import shutil
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO, Literal, Self

import msgspec
import numpy as np
import polars as pl
from filelock import FileLock
from msgspec.structs import replace
from numpy.typing import NDArray

from kgload.edges import HUB, Direction, Edges, ends_of, relations_of
from kgload.errors import DamagedFileError
from kgload.files import home, replacing, scratch
from kgload.formats import report_damage
from kgload.normal.draft import Draft
from kgload.patch import Patch
from kgload.progress import note
from kgload.stores.base import Entity, Graph, Line, Relation, Rings, Store
from kgload.stores.info import GraphInfo, new_label
from kgload.stores.integrity import INFO_FILE, compute_checksums, find_damaged_file, recover_index
from kgload.tables import TABLES, Tables
from kgload.vectors.index import VectorIndex
from kgload.vectors.local import LocalIndex


class LocalStore(Store):
    """A folder for each copy of a graph, and an index of the copies that are in sight."""

    name = "local"

    def __init__(self) -> None:
        self._folder = home() / "graphs"
        self._index = self._folder / "index.json"

    def graphs(self) -> dict[str, GraphInfo]:
        if not self._index.exists():
            if not self._list_directories():
                return {}
            with FileLock(self._folder / "lock"):
                self._create_index_if_missing()
        remedy = "Delete it: the next command rebuilds it from the graphs' directories."
        with report_damage(self._index, remedy):
            stored = msgspec.json.decode(self._index.read_bytes(), type=list[dict[str, object]])
            return {info.name: info for info in map(GraphInfo.stored, stored)}

    def _create_index_if_missing(self) -> None:
        if not self._index.exists():
            graphs = recover_index(self._list_directories())
            self._show(graphs)
            if graphs:
                note(f"Rebuilt {self._index}, with the graphs {', '.join(sorted(graphs))}.")

    def _list_directories(self) -> list[Path]:
        """List those named by `new_label`, and so not a user's backup such as `LABEL.bak`."""
        return sorted(self._folder.glob(f"KG_*_{'[0-9a-f]' * 8}/"))

    def is_intact(self, info: GraphInfo) -> bool:
        return find_damaged_file(self._folder / info.label, info) is None

    def intact(self, name: str) -> GraphInfo:
        info = self.info(name)
        path = find_damaged_file(self._folder / info.label, info)
        if path is None:
            return info
        if self.info(name).label != info.label:  # Another process has just replaced it.
            return self.intact(name)
        cause = "it differs from what was written" if path.exists() else "it is missing"
        raise DamagedFileError(path, cause, _describe_repair(info))

    def attached(self) -> dict[str, GraphInfo]:
        return {name: info for name, info in self.graphs().items() if info.attachment}

    def _open(self, info: GraphInfo) -> Graph:
        return LocalGraph(info, self._tables(info))

    def _tables(self, info: GraphInfo) -> Tables:
        return Tables.read(self._folder / info.label, info.format)

    def vectors(self, name: str) -> LocalIndex:
        return LocalIndex(name)

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        self._folder.mkdir(parents=True, exist_ok=True)
        with FileLock(self._folder / "lock"):
            self._create_index_if_missing()  # Or a staged copy would be recovered into it.
            yield

    def stage(self, info: GraphInfo, draft: Draft) -> None:
        (self._folder / info.label).mkdir()
        for table in TABLES:
            with draft.path(table).open("rb") as source, self._writing(info, table) as file:
                shutil.copyfileobj(source, file)

    def change(self, after: GraphInfo, patch: Patch) -> None:
        tables = patch.applied_to(self._tables(self.info(after.name)))
        after = replace(after, label=new_label(after.name))
        (self._folder / after.label).mkdir()
        try:
            for table in TABLES:
                with self._writing(after, table) as file:
                    getattr(tables, table).write_parquet(file, compression="lz4")
            self.reveal(after)
        finally:
            self.sweep(after.name)

    def _writing(self, info: GraphInfo, table: str) -> AbstractContextManager[BinaryIO]:
        return replacing(self._folder / info.label / f"{table}.parquet")

    def reveal(self, info: GraphInfo) -> None:
        self._write_info(replace(info, checksums=compute_checksums(self._folder / info.label)))

    def update_info(self, info: GraphInfo) -> None:
        stored = self.info(info.name)
        self._write_info(replace(info, label=stored.label, checksums=stored.checksums))

    def _write_info(self, info: GraphInfo) -> None:
        with replacing(self._folder / info.label / INFO_FILE) as file:
            file.write(msgspec.json.encode(info))
        self._show(self.graphs() | {info.name: info})

    def hide(self, name: str) -> None:
        self._show({other: info for other, info in self.graphs().items() if other != name})

    def sweep(self, name: str) -> None:
        in_sight = {info.label for info in self.graphs().values()}
        for folder in self._list_directories():
            if folder.name not in in_sight:
                shutil.rmtree(folder)

    def _show(self, graphs: dict[str, GraphInfo]) -> None:
        with replacing(self._index) as file:
            file.write(msgspec.json.encode(list(graphs.values())))


def _describe_repair(info: GraphInfo) -> str:
    source = shlex.quote(info.source or "SOURCE")
    command = f"`kgload import {source} --name {info.name}`, with the options of its last import"
    if info.source and info.source_version != info.content_version:
        return (
            "The graph has changes that its source lacks. Restore the file from a backup, or "
            f"export Neo4j's copy if there is one; or run {command} and --replace, and repeat "
            "the changes."
        )
    return f"To repair the graph, run {command}."


class LocalGraph(Graph):
    @classmethod
    def in_memory(cls, name: str, drafted: Callable[[Path], Draft]) -> Self:
        """One that is in no store."""
        with scratch() as folder:
            info = GraphInfo.new(name, drafted(folder))
            return cls(info, Tables.read(folder, info.format))

    def __init__(self, info: GraphInfo, tables: Tables) -> None:
        super().__init__(info, [Relation(*row) for row in tables.relations.iter_rows()])
        self._tables = tables
        self._sorted = cache(self._sort)

    def _entities(self, numbers: list[int]) -> Iterator[tuple[int, Entity]]:
        indices = pl.Series(numbers, dtype=pl.UInt32)
        columns = (self._tables.entities[name].gather(indices).to_list() for name in ("id", "name"))
        rows = zip(*columns, strict=True)
        return zip(numbers, map(Entity._make, rows), strict=True)

    def _edges(self, numbers: list[int], direction: Direction) -> Iterator[tuple[int, Edges]]:
        adjacency = self._tables.outgoing if direction == "outgoing" else self._tables.incoming
        return ((number, adjacency.sample_of(number)) for number in numbers)

    def find_neighbors(
        self, entity: int, relations: Sequence[int], direction: Direction, limit: int
    ) -> list[int] | None:
        adjacency = self._tables.outgoing if direction == "outgoing" else self._tables.incoming
        edges = adjacency.all_of(entity)
        edges = edges[np.isin(relations_of(edges), relations)]
        return sorted(set(ends_of(edges).tolist())) if len(edges) <= limit else None

    def locate(self, positions: Sequence[int]) -> list[tuple[int, int]]:
        starts = self._tables.outgoing.starts
        subjects = np.searchsorted(starts, positions, side="right") - 1
        return list(zip(subjects.tolist(), (positions - starts[subjects]).tolist(), strict=True))

    def rings(self, starts: Sequence[int], steps: int, limit: int) -> list[Rings]:
        return [self._rings(start, steps, limit) for start in starts]

    def _rings(self, start: int, steps: int, limit: int) -> Rings:
        outgoing = self._tables.outgoing
        rings = [np.array([start])]
        for _ in range(steps):
            seen = np.concatenate(rings)
            passable = rings[-1][outgoing.degrees[rings[-1]] <= HUB]
            if len(seen) == limit or not len(passable):
                break
            ends = ends_of(np.concatenate([outgoing.all_of(entity) for entity in passable]))
            ring = np.array(list(set(ends.tolist()).difference(seen.tolist())), dtype=np.int64)
            if not len(ring):
                break
            rings.append(ring[np.argsort(ring * 2654435761 % 2**32)][: limit - len(seen)])
        return rings

    def holds(self, lines: Sequence[Line]) -> list[bool]:
        subjects = self.find("name", [line[0] for line in lines])
        objects = self.find("name", [line[2] for line in lines])
        found = []
        for (_, relation, _), starts, ends in zip(lines, subjects, objects, strict=True):
            relations = self.relations_named.get(relation, [])
            wanted = [number << 32 | end for number in relations for end in ends]
            found.append(any(self._has_any(start, wanted) for start in starts))
        return found

    def _has_any(self, subject: int, wanted: list[int]) -> bool:
        edges = self._tables.outgoing.all_of(subject).data  # bisect is quick on a memoryview.
        return bool(edges) and any(edges[bisect_right(edges, edge) - 1] == edge for edge in wanted)

    def find(self, column: Literal["id", "name"], texts: Sequence[str]) -> list[list[int]]:
        wanted = pl.Series(texts, dtype=pl.String).hash().to_numpy()
        hashes, numbers = self._sorted(column)
        starts = hashes.searchsorted(wanted, "left").tolist()
        stops = hashes.searchsorted(wanted, "right").tolist()
        view = numbers.data
        return [sorted(view[start:stop]) for start, stop in zip(starts, stops, strict=True)]

    def _sort(self, column: str) -> tuple[NDArray[np.uint64], NDArray[np.int64]]:
        """By 64-bit hashes, which sort several times as fast as the texts."""
        hashes = self._tables.entities[column].hash().to_numpy()
        return hashes[order := hashes.argsort()], order

    def names(self) -> pl.DataFrame:
        return self._tables.entities.drop_nulls("id")

    def types(self, numbers: Sequence[int]) -> list[list[str]]:
        return [types or [] for types in self._tables.entities["types"][numbers].to_list()]

    def hierarchy(self) -> pl.DataFrame:
        return self._tables.hierarchy

    def vectors(self) -> VectorIndex:
        return LocalIndex(self.info.name)

    def around(self, numbers: Sequence[int]) -> pl.DataFrame:
        ends = pl.col("subject", "object").is_in(pl.Series(numbers, dtype=pl.UInt32).implode())
        return self._tables.triples.filter(pl.any_horizontal(ends))

    def with_relations(self, relations: Sequence[int]) -> NDArray[np.int64]:
        triples = self._tables.triples.filter(pl.col("relation").is_in(relations))
        return triples.to_numpy().astype(np.int64)

    def triples(self) -> Iterator[pl.DataFrame]:
        return map(self._tables.ids, self._tables.triples.iter_slices(1_000_000))
