"""Reading card vectors."""

import json
import pickle
import random
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest

from coachbox.configs import ConfigError
from coachbox.configs.loading.loader import file_layers
from coachbox.envs.duel.cards import embeddings
from coachbox.envs.duel.cards.embeddings import read_card_vectors

VECTORS = {89631139: [0.25, -1.5], 4206964: [2.0, 0.5]}


def save_in_every_format(vectors):
    np.savez("each.npz", **{str(key): vector for key, vector in vectors.items()})
    np.savez_compressed("both.npz", passcodes=list(vectors), vectors=list(vectors.values()))
    Path("v.json").write_text(json.dumps(vectors))
    for name, mark in (("v.csv", ","), ("v.TSV", "\t")):
        rows = (mark.join(map(str, [key, *vector])) for key, vector in vectors.items())
        Path(name).write_text("\n".join(rows))
    return [Path(name) for name in ("each.npz", "both.npz", "v.json", "v.csv", "v.TSV")]


@pytest.mark.parametrize("seed", range(5))
def test_every_format_gives_the_same_vectors(seed):
    rng = random.Random(seed)
    width = rng.randint(1, 9)
    vectors = {
        key: [rng.gauss(0, 1) * 10 ** rng.randint(-9, 9) for _ in range(width)]
        for key in rng.sample(range(10**8), rng.randint(1, 20))
    }
    for path in save_in_every_format(vectors):
        assert read_card_vectors(path) == vectors


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_damage_gives_vectors_or_a_config_error_and_nothing_else(seed):
    rng = random.Random(seed)
    for path in save_in_every_format(VECTORS):
        whole = path.read_bytes()
        for _ in range(150):
            data = bytearray(whole)
            data[rng.randrange(len(data))] = rng.randrange(256)
            path.write_bytes(data)
            with suppress(ConfigError):
                read_card_vectors(path)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffMy vectors\r\n\r\npasscode,0,1\r\n89631139,0.25,-1.5,\r\n04206964,2,.5,\r\n",
        "id;a;b\n89631139;0,25;-1,5\n4206964;2;0,5\n",
        ",0,1\n89631139,0.25,-1.5\n4206964,2.0,0.5\n",
        ',name,Passcode,a,b\n0,"Blue, Eyes",89631139,0.25,-1.5\n1,Trap Hole,4206964.0,2,0.5\n',
        "0,1,passcode\n0.25,-1.5,89631139\n2,0.5,4206964\n",
    ],
)
def test_tables_are_read_as_spreadsheets_and_pandas_save_them(text):
    Path("v.csv").write_text(text, "utf-8")
    assert read_card_vectors("v.csv") == VECTORS


def test_another_artworks_vector_serves_a_card_that_has_none():
    Path("v.csv").write_text("83764719,1\n89631140,2\n89631139,3\n")
    vectors = read_card_vectors("v.csv")
    assert (vectors[83764718], vectors[89631139]) == ([1], [3])


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("v.csv", "1,0.5,0.5\n2,0.5", "line 2: the vector of 2 has length 1"),
        ("v.csv", "1,0.5\n1,0.6", "two different vectors"),
        ("v.csv", "1,nan", "not finite"),
        ("v.csv", "1,1e39", "not finite"),
        ("v.csv", "1,,0.5", "not a number"),
        ("v.csv", "Uraby,0.5\n1,0.5", "line 1: 'Uraby' should be a card's passcode"),
        ("v.csv", "passcode,a", "no vectors"),
        ("v.json", "", "no vectors"),
        ("v.json", "[[1, 2]]", "should look like"),
        ("v.json", '{"1": []}', "1 to 8,192 numbers"),
        ("v.json", '{"1": [[1]]}', "not a number"),
        ("v.npz", "text", "is damaged"),
        ("v.npy", "", "should be a .npz"),
    ],
)
def test_a_bad_file_is_refused_by_name_with_the_reason(name, text, said):
    Path(name).write_text(text)
    with pytest.raises(ConfigError, match=f"^{name}.*{said}"):
        read_card_vectors(name)


def test_arrays_that_do_not_pair_up_are_refused():
    np.savez("v.npz", passcodes=[1, 2, 3], vectors=np.ones((2, 4)))
    with pytest.raises(ConfigError, match=r"passcodes \(3,\), vectors \(2, 4\)"):
        read_card_vectors("v.npz")


def test_too_much_is_refused_even_if_it_is_packed_small(monkeypatch):
    np.savez_compressed("v.npz", passcodes=range(100), vectors=np.zeros((100, 100)))
    monkeypatch.setattr(embeddings, "MAX_NUMBERS", 9000)
    with pytest.raises(ConfigError, match="9,000 numbers"):
        read_card_vectors("v.npz")
    monkeypatch.setattr(embeddings, "MAX_BYTES", 9000)
    with pytest.raises(ConfigError, match="unpacks to over"):
        read_card_vectors("v.npz")


def test_objects_inside_an_archive_are_never_unpickled():
    np.savez("v.npz", passcodes=[1], vectors=np.array([[0.5]], dtype=object))
    with pytest.raises(ConfigError, match="more than arrays of numbers"):
        read_card_vectors("v.npz")


@pytest.mark.slow
def test_a_pickle_is_refused_with_a_conversion_that_works():
    Path("my embed.pkl").write_bytes(pickle.dumps({k: np.array(v) for k, v in VECTORS.items()}))
    with pytest.raises(ConfigError, match="is a pickle") as caught:
        read_card_vectors("my embed.pkl")
    _, *arguments = shlex.split(str(caught.value).splitlines()[-1])
    subprocess.run([sys.executable, *arguments], check=True)
    assert read_card_vectors("my embed.npz") == VECTORS


def test_the_file_is_found_beside_its_config(tmp_path):
    Path("project").mkdir()
    Path("project/v.csv").touch()
    Path("project/run.yaml").write_text("embedding_file: v.csv")
    [layer] = file_layers("project/run.yaml")
    assert Path(layer.values["embedding_file"]) == tmp_path / "project" / "v.csv"
