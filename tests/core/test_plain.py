from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import orjson
import pytest

from periodfit.core.arrays import Complexes, Floats, Ints
from periodfit.core.plain import Damaged, decoded, plain, require


@dataclass
class Leaf:
    size: float
    kind: Literal["a", "b"]

    def validate(self):
        require(self.size > 0, "size", "positive")


@dataclass
class Tree:
    leaves: list[Leaf]
    top: Leaf | None
    spans: dict[str, tuple[int, int]]
    values: Floats
    waves: Complexes
    days: Ints
    names: tuple[str, ...] = field(default=())


TREE = Tree(
    [Leaf(1.5, "a")], None, {"x": (1, 2)}, np.arange(6.0)[::2], np.array([[1 + 2j, 3j]]), np.arange(2), ("n",)
)


def saved():
    return orjson.loads(orjson.dumps(plain(TREE), option=orjson.OPT_SERIALIZE_NUMPY))


def test_what_is_saved_comes_back_in_its_own_types():
    assert repr(decoded(Tree, saved())) == repr(TREE)


def test_a_long_column_keeps_every_digit():
    column = np.random.default_rng(0).normal(size=2000)[::2]
    assert isinstance(plain(column), str) and np.array_equal(decoded(Floats, plain(column)), column)


@pytest.mark.parametrize(
    ("edit", "place"),
    [
        ({"leaves": [{"size": "1", "kind": "a"}]}, "leaves.0.size"),
        ({"leaves": [{"size": -1, "kind": "a"}]}, "leaves.0.size"),
        ({"top": {"size": 1, "kind": "c"}}, "top.kind"),
        ({"top": {"size": 1}}, "top.kind"),
        ({"spans": {"x": [1]}}, "spans.x.1"),
        ({"spans": {"x": [1, True]}}, "spans.x.1"),
        ({"values": [1, None]}, "values"),
        ({"values": [[1], [1, 2]]}, "values"),
        ({"values": "text"}, "values"),
        ({"values": 1}, "values"),
        ({"waves": [[1, 2, 3]]}, "waves"),
        ({"days": [0.5]}, "days"),
        ({"names": "n"}, "names"),
        ({"other": 1}, "other"),
    ],
)
def test_a_wrong_value_is_named(edit, place):
    with pytest.raises(Damaged) as caught:
        decoded(Tree, saved() | edit)
    assert str(caught.value).startswith(f"{place} ")
