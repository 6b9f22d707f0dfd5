"""Public graphs that import by name."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

import polars as pl

from kgload.download import Remote
from kgload.errors import LfcError, require
from kgload.progress import note
from kgload.sources import layouts, openke, wikikg
from kgload.sources.files import Source
from kgload.sources.published import Files, downloads, offline_folder, unzip
from kgload.sources.table import read_table
from kgload.sources.titles import TRIPLES
from kgload.tables import PARTS

EXAMPLE = Path(__file__).with_name("example")

FB15K = Files(
    "fb15k",
    "DeepGraphLearning/KnowledgeGraphEmbedding/master/data/FB15k",
    {
        "train.txt": "f9cdfd2685f6483bd3a499d433919b15d62f0715c6cf18b2ca30c2aa5c47a704",
        "valid.txt": "471929cde9cf74b1caa8348c2b601c8010d6b2f2a56bae49b4ebfd14c9bce855",
        "test.txt": "5b60b4de325482c3368e22d0b7452d465b09a610fea0ce3768d8b1e8b5a7e42a",
    },
)
FREEBASE_NAMES = Files(
    "fb15k",
    "yao8839836/kg-bert/master/data/FB15K",
    {"entity2text.txt": "16beedcfad3d32696e8b0b98cfa0f5eeb144f5142225f227a64fd9ce37447da5"},
)
FB15K_237 = Files(
    "fb15k-237",
    "thunlp/OpenKE/64c4ec8/benchmarks/FB15K237",
    {
        "entity2id.txt": "e4546cfdcd0b9bd0151cc0f6ef2edee29eb2bb55a3d47e668194999c036fba0d",
        "relation2id.txt": "fefd26d6cd5ff9d360efe5360c11bf112d019f42b3acf165a5c04aa2b66a42d9",
        "train2id.txt": "5f44223a02b39b8e398e77a787feb4f06e9ffccf1ae87047bbf38fcc8cc08bd2",
        "valid2id.txt": "7d21e778de4369d5348f5cff23a08dc847ab5fce4b5f07c80113297d2dc60a86",
        "test2id.txt": "6027e649c1716ac9c1ef2f24672a416aa277aff3e14850ef915ac5a21df70417",
    },
)
NELL = Files(
    "nell",
    "hyren/query2box/15aea14bfd5dc4b5e9fc5426cca70f2314a79289/data/NELL",
    {
        "ind2ent.pkl": "10a18ed3c11ea85606aba6b3b66843d9a6a59515d37ff08c10ab8d7be81da56b",
        "ind2rel.pkl": "a23e0d20f87939865cb21cbfd46f21d58459533e8e46a8a1c7578ffb0ca95d78",
        "train_ans_1c.pkl": "965d70293a06b50fedd7f9e5044153c587872151dd19a097e749f1f4f7a1245b",
        "valid_ans_1c_hard.pkl": "2ba5e34c958c67f767b6ba3e5bddc8226e1d8b1f50858a26095024a61e47d6fe",
        "test_ans_1c_hard.pkl": "75f96d8268b5cae1d92a976a8f7e9b3d3f1903094204aa867adcbe455ab7d77d",
    },
)
# The same triples as text, which is how offline copies hold them. It has no address.
NELL_TEXT = Files(
    "nell",
    "",
    {
        "train.txt": "292170013bbba79b0c23e5b090851782edaab5cec80f486591035feb8d269220",
        "valid.txt": "543970cf584d45ef1270cab01019ba95311d309257445827e0d172faa442265f",
        "test.txt": "19fed37d7ad34a5e07165e135b019bd56963ce0aed16c3eb2426ca1f5fdfccd6",
    },
)

# These have no published checksums. Their commits are pinned, and their triples are counted.
NELL_995 = Files(
    "nell-995",
    "thunlp/OpenKE/64c4ec8/benchmarks/NELL-995",
    dict.fromkeys([*openke.LISTS, *openke.SPLITS]),
)
CODEX = "tsafavi/codex/3132e42/data"
COUNTS = {"nell-995": 154_213, "codex-s": 36_543, "codex-m": 206_205, "codex-l": 612_437}

WIKIKG, WIKIKG_TRIPLES = "wikikg90mv2", 601_062_811
WIKIKG_ARRAY = Remote(
    "wikikg90m-v2.zip",
    "https://dgl-data.s3-accelerate.amazonaws.com/dataset/OGB-LSC/wikikg90m-v2.zip",
    None,
)
WIKIKG_MAPPINGS = Remote(
    "wikikg90mv2_mapping.zip",
    "http://snap.stanford.edu/ogb/data/lsc/mapping/wikikg90mv2_mapping.zip",
    "md5:2f0e3178a5e201bd1ab59a81f2dcba72",
)


def wikikg_folder(sample: int | None) -> Path:
    if (offline := offline_folder(WIKIKG)) and wikikg.find_array(offline):
        return offline
    require(
        {f"{WIKIKG} has {WIKIKG_TRIPLES:,} triples. Say how many, as in --sample 10000000": sample}
    )
    advice = f"Or set KGLOAD_DATA to a folder that has OGB's files in {WIKIKG}/."
    unzip(WIKIKG_MAPPINGS, wikikg.MAPPINGS, downloads(WIKIKG), advice)
    unzip(WIKIKG_ARRAY, [wikikg.ARRAY], downloads(WIKIKG), advice)
    return downloads(WIKIKG)


def _names(paths: Sequence[Path]) -> pl.DataFrame:
    return layouts.columns(paths[0], "id", "name")


def _counted(name: str, paths: Sequence[Path], triples: pl.DataFrame) -> pl.DataFrame:
    if len(triples) != COUNTS[name]:
        raise LfcError(
            f"{name} has {COUNTS[name]:,} triples, and {paths[0].parent} has {len(triples):,}. "
            "Remove those files to download them again, or import that folder by its path."
        )
    return triples


def _nell() -> Source:
    text = NELL_TEXT.offline()
    return _with_nells_names(layouts.splits(text) if text else layouts.query2box(NELL.fetch()))


def _nell_995() -> Source:
    paths = NELL_995.fetch()
    return _with_nells_names(_counted("nell-995", paths, openke.read_openke(paths)))


def _with_nells_names(triples: pl.DataFrame) -> Source:
    ids = pl.concat(triples[part] for part in PARTS).unique().to_frame("id")
    # concept_TYPE_NAME and concept:RELATION. A name that starts with a digit has an n before it.
    name = pl.col("id").str.replace(r"^concept(:|_[^_]+_)(n(\d))?", "${3}")
    return Source(triples, ids.with_columns(name=name.str.replace_all("_", " ")))


def _codex(name: str) -> Source:
    splits = Files(name, f"{CODEX}/triples/{name}", dict.fromkeys(FB15K.checksums))
    paths, labels = splits.fetch(), list[pl.DataFrame]()
    triples = _counted(name, paths, pl.concat(read_table(path, TRIPLES) for path in paths))
    for kind in "entities", "relations":
        file = Files(name, f"{CODEX}/{kind}/en", {f"{kind}.json": None})
        if splits.offline() and not file.offline():
            note(f"{paths[0].parent} has no {kind}.json, so {kind} are shown by their ids.")
        else:
            labels += map(layouts.codex_labels, file.fetch())
    return Source(triples, pl.concat(labels).unique("id", keep="first") if labels else None)


CATALOGUE: dict[str, Callable[[], Source]] = {
    "example": lambda: Source(
        layouts.splits([EXAMPLE / "triples.tsv"]), _names([EXAMPLE / "names.tsv"])
    ),
    "fb15k": lambda: Source(layouts.splits(FB15K.fetch()), _names(FREEBASE_NAMES.fetch())),
    "fb15k-237": lambda: Source(
        openke.read_openke(FB15K_237.fetch()), _names(FREEBASE_NAMES.fetch())
    ),
    "nell": _nell,
    "nell-995": _nell_995,
    **{name: partial(_codex, name) for name in ("codex-s", "codex-m", "codex-l")},
}
