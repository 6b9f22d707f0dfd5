"""A made-up graph in WikiKG90Mv2's layout: `skewed.py FOLDER TRIPLES [SEED]`.

It has 3 entities for 10 triples, and 1,387 relations. Objects and relations follow Zipf's law,
and subjects' degrees a log-normal one. Entity 0 has a million edges in, and entity 1 a million out.
Rows are in the order of their subjects, and ids are in another.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

RELATIONS, HUB_EDGES = 1387, 1_000_000


def write_skewed(folder: Path, count: int, seed: int = 0) -> None:
    rng, entities = np.random.default_rng(seed), count * 3 // 10
    hub = min(HUB_EDGES, count // 10)

    def zipf(values: int, size: int) -> np.ndarray:
        return np.exp(rng.random(size) * np.log(values)).astype(np.int64)

    drawn, weights = int(1.02 * count), rng.lognormal(0, 1, entities)
    rest = pl.DataFrame(
        {
            "h": np.repeat(np.arange(entities), rng.multinomial(drawn, weights / weights.sum())),
            "r": zipf(RELATIONS, drawn),
            "t": rng.permutation(entities)[zipf(entities, drawn)],
        }
    )
    spokes = [rng.choice(entities, hub, replace=False) for _ in range(2)]
    hubs = [
        pl.DataFrame({"h": spokes[0], "r": 0, "t": 0}, rest.schema),
        pl.DataFrame({"h": 1, "r": 0, "t": spokes[1]}, rest.schema),
    ]
    rest = rest.unique().sort("h", "r", "t").sample(count - 2 * hub, seed=seed)
    (folder / "processed").mkdir(parents=True)
    np.save(
        folder / "processed/train_hrt.npy", pl.concat([*hubs, rest]).sort("h").to_numpy(order="c")
    )

    letters = rng.choice(list("aaeeiioubcdfghklmnprst"), (50_000, 7))
    words = pl.Series(list(map("".join, letters)))
    for kind, prefix, size in ("entity", "Q", entities), ("relation", "P", RELATIONS):
        first, second, third = (words.gather(rng.integers(len(words), size=size)) for _ in range(3))
        ids = prefix + pl.Series(rng.permutation(size)).cast(pl.String)
        table = {"idx": np.arange(size), kind: ids, "title": first + " " + second, "desc": third}
        pl.DataFrame(table).write_csv(folder / f"{kind}.csv")


if __name__ == "__main__":
    write_skewed(Path(sys.argv[1]), *map(int, sys.argv[2:]))
