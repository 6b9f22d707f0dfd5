import dataclasses
import gzip
import hashlib
import io
import pickle
import zipfile
from collections import defaultdict
from functools import partial
from http.server import SimpleHTTPRequestHandler

import numpy as np
import pytest

from kgload.download import Remote
from kgload.sources import catalogue, layouts, published
from tests.helpers import command, output, refusal, serving, tables_of

FREEBASE = {
    "FB15K": {
        "train.txt": b"/m/1\t/film/film/directed_by\t/m/2\n",
        "valid.txt": b"/m/3\t/film/film/directed_by\t/m/2\n",
        "test.txt": b"/m/2\t/people/person/spouse\t/m/4\n",
    },
    "FREEBASE_NAMES": {"entity2text.txt": b'/m/1\t"Jaws" 2\n/m/2\tNA\n/m/3\tA \\B\\\n/m/9\tX\n'},
    "FB15K_237": {
        "entity2id.txt": b"2\n/m/1\t0\n/m/2\t1\n",
        "relation2id.txt": b"2\n/a/b\t0\n/a/c\t1\n",
        "train2id.txt": b"1\n0 1 0\n",
        "valid2id.txt": b"1\n1 0 1\n",
        "test2id.txt": b"1\n1 1 0\n",
    },
}
NELL = {
    "ind2ent.pkl": {0: "concept_city_new_york", 1: "concept_date_n1999", 2: "40.7,-74.0"},
    "ind2rel.pkl": {0: "concept:atdate", 1: "concept:atdate_reverse", 2: "concept:at"},
    "train_ans_1c.pkl": defaultdict(set, {((0, (0,)),): {1}, ((1, (1,)),): {0}}),
    "valid_ans_1c_hard.pkl": {((0, (2,)),): {2}},
    "test_ans_1c_hard.pkl": {},
}


@pytest.fixture
def site(tmp_path, monkeypatch):
    """The catalogue, pointed at small stand-ins on a loopback server. Gives the served folder."""
    root = tmp_path / "site"
    pickles = {name: pickle.dumps(value, protocol=2) for name, value in NELL.items()}
    for constant, files in (FREEBASE | {"NELL": pickles}).items():
        real = getattr(catalogue, constant)
        assert list(files) == list(real.checksums)
        (root / real.folder).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (root / real.folder / name).write_bytes(content)
        sums = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
        stand_in = dataclasses.replace(real, address=real.folder, checksums=sums)
        monkeypatch.setattr(catalogue, constant, stand_in)
    with serving(partial(SimpleHTTPRequestHandler, directory=root)) as url:
        monkeypatch.setattr(published, "GITHUB", url)
        yield root


def test_a_graph_is_downloaded_once_with_progress(site):
    assert "Downloading fb15k" in command("kgload", "import", "fb15k", "--store", "local").stderr
    (site / "fb15k/train.txt").unlink()
    names = tables_of("fb15k").entities["name"].to_list()
    assert names == ['"Jaws" 2', "NA", "A \\B\\", "/m/4"]


def test_openke_numbers_are_head_tail_relation(site):
    tables = tables_of("fb15k-237")
    assert tables.ids(tables.triples).rows() == [
        ("/m/1", "/a/b", "/m/2"),
        ("/m/2", "/a/b", "/m/2"),
        ("/m/2", "/a/c", "/m/1"),
    ]


def test_nell_loses_its_mirrored_edges_and_gains_names(site):
    tables = tables_of("nell")
    assert len(tables.triples) == 2
    assert tables.entities["name"].to_list() == ["40.7,-74.0", "new york", "1999"]
    assert tables.relations["name"].to_list() == ["at", "atdate"]


def publish(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(content)


def test_codex_has_labels_and_is_counted(site, monkeypatch):
    splits = {"train": "Q1\tP1\tQ2\n", "valid": "Q2\tP1\tQ3\n", "test": "Q3\tP1\tQ1\n"}
    files = {f"triples/codex-s/{split}.txt": text for split, text in splits.items()}
    files["entities/en/entities.json"] = '{"Q1": {"label": "Ann", "x": 1}, "Q2": {"label": ""}}'
    files["relations/en/relations.json"] = '{"P1": {"label": "knows"}}'
    publish(site / catalogue.CODEX, files)
    assert "has 36,543 triples" in refusal("kgload", "import", "codex-s", "--store", "local")
    monkeypatch.setitem(catalogue.COUNTS, "codex-s", 3)
    tables = tables_of("codex-s")
    assert [*tables.entities["name"], *tables.relations["name"]] == ["Ann", "Q2", "Q3", "knows"]


def test_nell_995(site, monkeypatch):
    files = {name: text.decode() for name, text in FREEBASE["FB15K_237"].items()}
    files["entity2id.txt"] = "2\nconcept_city_new_york\t0\nconcept_date_n1999\t1\n"
    publish(site / catalogue.NELL_995.address, files)
    monkeypatch.setitem(catalogue.COUNTS, "nell-995", 3)
    assert tables_of("nell-995").entities["name"].to_list() == ["new york", "1999"]


def test_wikikg_keeps_only_the_files_that_it_needs(site, home, monkeypatch):
    np.save(array := io.BytesIO(), np.array([[0, 0, 1], [1, 0, 0]]))
    archives = {
        "WIKIKG_ARRAY": {"v2/processed/train_hrt.npy": array.getvalue(), "v2/features.npy": ""},
        "WIKIKG_MAPPINGS": {
            "mapping/entity.csv": "idx,entity,title,desc\n0,Q1,Ann,\n1,Q2,Bo,\n",
            "mapping/relation.csv": "idx,relation,title,desc\n0,P1,knows,\n",
        },
    }
    for constant, members in archives.items():
        with zipfile.ZipFile(site / constant, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)
        remote = Remote(constant, f"{published.GITHUB}/{constant}", None)
        monkeypatch.setattr(catalogue, constant, remote)
    tables = tables_of("wikikg90mv2", sample=1)
    assert (len(tables.triples), tables.entities["name"].to_list()) == (1, ["Ann", "Bo"])
    kept = {path.name for path in (home / "downloads/wikikg90mv2").iterdir()}
    assert kept == {"train_hrt.npy", "entity.csv", "relation.csv"}


def test_a_pickle_holds_plain_containers_only(tmp_path):
    (tmp_path / "code.pkl").write_bytes(pickle.dumps(print))
    with pytest.raises(pickle.UnpicklingError):
        layouts.query2box([tmp_path / "code.pkl"] * 3)


def test_a_corrupt_download_is_refused_and_not_kept(site, home):
    file = site / "fb15k/valid.txt"
    whole = file.read_bytes()
    file.write_bytes(whole[:-3])
    assert "valid.txt is corrupt" in refusal("kgload", "import", "fb15k", "--store", "local")
    assert not (home / "downloads/fb15k/valid.txt").exists()
    assert output("kgload", "list") == []
    file.write_bytes(whole)
    assert output("kgload", "import", "fb15k", "--store", "local")["triples"] == 3


def test_a_failed_download_points_at_offline_use(site):
    (site / "fb15k/test.txt").unlink()
    assert "KGLOAD_DATA" in refusal("kgload", "import", "fb15k", "--store", "local")


def test_offline_data_may_be_gzipped_and_is_checked(site, home, monkeypatch):
    monkeypatch.setenv("KGLOAD_DATA", str(site))
    plain, packed = site / "fb15k/train.txt", site / "fb15k/train.txt.gz"
    packed.write_bytes(gzip.compress(plain.read_bytes()))
    plain.unlink()
    assert len(tables_of("fb15k").triples) == 3
    assert not (home / "downloads").exists()
    packed.write_bytes(packed.read_bytes()[:-9])
    assert "train.txt.gz is corrupt" in refusal("kgload", "import", "fb15k", "--store", "local")


@pytest.mark.parametrize(
    ("name", "counts"),
    [
        ("fb15k-237", (310_116, 14_541, 237)),
        ("nell", (142_804, 63_361, 200)),
        ("codex-m", (206_205, 17_050, 51)),
    ],
)
def test_the_real_graphs(public_data, name, counts):
    tables = tables_of(name)
    assert (len(tables.triples), len(tables.entities), len(tables.relations)) == counts
