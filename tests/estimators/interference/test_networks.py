import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from boundfit.core.errors import InputError
from boundfit.estimators.interference.networks import read_network

PEOPLE = pd.DataFrame({"name": ["ann", "bo", "cy", "di"], "number": [30, 10, 20, 40]})
PAIRS = [("ann", "bo"), ("cy", "bo")]
W = np.array([[0, 1, 0, 0], [1, 0, 1, 0], [0, 1, 0, 0], [0, 0, 0, 0]])


def graph(pairs=PAIRS, kind=nx.Graph, isolated=("di",)):
    made = kind()
    made.add_nodes_from(isolated)
    made.add_edges_from(pairs)
    return made


def edges(*rows, columns=("one", "other")):
    return pd.DataFrame(rows, columns=columns)


@pytest.mark.parametrize(
    ("network", "id"),
    [
        (graph(), "name"),
        (graph(PAIRS * 2, nx.MultiGraph), "name"),
        (graph(PAIRS + [pair[::-1] for pair in PAIRS], nx.DiGraph), "name"),
        (graph([(0, 1), (2, 1)], isolated=[3]), None),
        (graph([("30", "10"), ("20", "10")], isolated=["40"]), "number"),
        (PAIRS, "name"),
        (np.array([[30, 10], [10, 20]]), "number"),
        (edges(*PAIRS, ("bo", "ann"), (" cy", "bo ")), "name"),
        (edges(*PAIRS).astype("category"), "name"),
        (edges((30.0, "10"), (20.0, "10")), "number"),
        (edges(*[("kin", *pair) for pair in PAIRS], columns=("kind", "To", "From")), "name"),
        (pd.DataFrame(W, PEOPLE["name"], PEOPLE["name"]).iloc[::-1], "name"),
        (sparse.csr_array(W), None),
        (sparse.coo_matrix(W.astype(bool)), None),
        (sparse.csc_array(W[::-1, ::-1]), [4, 3, 2, 1]),
        (W.astype(float), None),
    ],
)
def test_every_form_gives_the_same_ties(network, id):
    read = read_network(network, PEOPLE, id)
    assert (read.ties.toarray() == W).all()
    assert not read.weighted


def test_nodes_follow_the_index_however_the_rows_are_ordered():
    order = [2, 0, 3, 1]
    shuffled = PEOPLE.set_index("name").iloc[order]
    assert (read_network(graph(), shuffled).ties.toarray() == W[order][:, order]).all()
    numbered = PEOPLE.iloc[order]
    found = read_network(sparse.csr_array(W), numbered, numbered.index).ties
    assert (found.toarray() == W[order][:, order]).all()


def test_tuples_and_long_numbers_are_ids():
    grid = nx.grid_2d_graph(2, 2)
    assert read_network(grid, PEOPLE.set_axis(pd.MultiIndex.from_tuples(list(grid)))).ties.nnz == 8
    ids = 2**60 + np.arange(4)
    assert (read_network(edges(ids[:2], ids[1:3]), PEOPLE, ids).ties.toarray() == W).all()


def test_weights_are_reported_and_stored_zeros_are_no_ties():
    assert read_network(graph([(*pair, {"weight": 3}) for pair in PAIRS]), PEOPLE, "name").weighted
    stored = sparse.csr_array(([1, 1, 0, 0], ([0, 1, 2, 3], [1, 0, 3, 2])))
    assert read_network(stored, PEOPLE).ties.nnz == 2
    assert stored.nnz == 4


@pytest.mark.parametrize(
    ("network", "data", "id", "message"),
    [
        (graph([*PAIRS, ("ann", "ed")]), PEOPLE, "name", "unknown ids.*'name': 'ed'"),
        (edges(("ann", "ed")), PEOPLE, "name", "unknown ids.*'ed'"),
        (graph(), PEOPLE, None, "unknown ids.*id="),
        (graph(isolated=()), PEOPLE, "name", "missing from the network: 'di'"),
        (edges(("ann", None), *PAIRS), PEOPLE, "name", "'other' of the network has 1 missing"),
        (PAIRS, PEOPLE, ["ann", "bo", "cy", None], "1 missing ids"),
        (PAIRS, PEOPLE, ["ann", "bo", "cy", "cy "], "duplicate ids: 'cy'"),
        ([(0, 1)], PEOPLE.set_axis([0, 1, 1, 2]), None, "index has duplicate ids"),
        (graph([(0, 1), (2, "1")], isolated=[3]), PEOPLE, None, "network has duplicate ids"),
        ([("bo", "bo")], PEOPLE, "name", "ties 'bo' to themselves"),
        (sparse.csr_array(W + np.eye(4)), PEOPLE, None, "diagonal"),
        (graph(kind=nx.DiGraph), PEOPLE, "name", "one-way ties, such as from 'ann' to 'bo'"),
        (sparse.triu(sparse.coo_array(W)), PEOPLE, None, "2 one-way ties"),
        (sparse.csr_array(W / 2), PEOPLE, None, "only 0 and 1, but holds 0.5"),
        (np.where(W, np.nan, 0), PEOPLE, None, "holds nan"),
        (sparse.eye_array(3), PEOPLE, None, "has 4 rows"),
        (sparse.csr_array(W), PEOPLE.iloc[::-1], None, "reordered"),
        (sparse.csr_array(W), PEOPLE, "name", "must be its row numbers"),
        (edges(("ann", "bo", 1), columns=list("abc")), PEOPLE, "name", "Keep only the two"),
        (edges(("ann", "bo", 0), columns=["from", "to", "weight"]), PEOPLE, "name", "zero"),
        (edges(), PEOPLE, "name", "no ties"),
        ("ann -- bo", PEOPLE, "name", "not a str"),
    ],
)
def test_a_network_that_does_not_fit_the_data_is_refused(network, data, id, message):
    with pytest.raises(InputError, match=message):
        read_network(network, data, id)
