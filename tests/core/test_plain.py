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
    ("edit", "message"),
    [
        ({"leaves": [{"size": "1", "kind": "a"}]}, "leaves.0.size is wrong: Input should be a valid number"),
        ({"leaves": [{"size": -1, "kind": "a"}]}, "leaves.0.size must be positive"),
        ({"top": {"size": 1, "kind": "c"}}, "top.kind is wrong: Input should be 'a' or 'b'"),
        ({"top": {"size": 1}}, "top.kind is wrong: Field required"),
        ({"spans": {"x": [1]}}, "spans.x.1 is wrong: Field required"),
        ({"spans": {"x": [1, True]}}, "spans.x.1 is wrong: Input should be a valid integer"),
        ({"values": [1, None]}, "values is wrong: Input should be an array of numbers"),
        ({"values": [[1], [1, 2]]}, "values is wrong: Input should be an array of numbers"),
        ({"values": "text"}, "values is wrong: Input should be an array of numbers"),
        ({"values": 1}, "values is wrong: Input should be an array of numbers"),
        ({"waves": [[1, 2, 3]]}, "waves is wrong: Input should be an array of numbers"),
        ({"days": [0.5]}, "days is wrong: Input should be an array of numbers"),
        ({"names": "n"}, "names is wrong: Input should be a valid array"),
        ({"other": 1}, "other is wrong: Unexpected keyword argument"),
    ],
)
def test_a_wrong_value_is_named(edit, message):
    with pytest.raises(Damaged) as caught:
        decoded(Tree, saved() | edit)
    assert str(caught.value) == message
