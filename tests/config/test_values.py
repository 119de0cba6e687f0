import typing
from collections.abc import Callable
from dataclasses import field, make_dataclass

import numpy as np
import pytest

import lbsearch as lb
from lbsearch.plugin import fields
from toys import Taster


def given(annotation, default, value):
    kind = make_dataclass("Mine", [("x", annotation, default)], bases=(Taster,), frozen=True)
    return fields.with_values(kind(), {"x": value}).x


@pytest.mark.parametrize(
    ("annotation", "value", "expected"),
    [
        *((annotation, 1e6, 10**6) for annotation in (int, "int", int | None, "Optional[int]")),
        *((annotation, 2, 2.0) for annotation in (float, "float | None", typing.Optional[float])),  # noqa: UP045
        (float, np.float32(0.5), 0.5),
        (int, np.int64(3), 3),
        (bool, np.True_, True),
        ("int | None", None, None),
        (tuple[int, ...], [1, 2], (1, 2)),
        (tuple[int], [1, 2.5], (1, 2.5)),
        (str | lb.Learner, Taster(), Taster()),
        ("str | lb.Learner", Taster(), Taster()),
        (Callable, "sqrt", "sqrt"),
        (object, 2, 2),
    ],
)
def test_a_value_takes_the_type_of_its_field(annotation, value, expected):
    found = given(annotation, field(default=None), value)
    assert found == expected and type(found) is type(expected)


@pytest.mark.parametrize(
    ("annotation", "value", "wanted"),
    [
        *((int, value, "a whole number") for value in (2.5, True, "two", None)),
        *(("float | None", value, "a finite number") for value in (True, "0.5x", np.inf)),
        (bool, 1, "true or false"),
        (str, 3, "text"),
        (tuple[int, ...], 3, "a list, in brackets"),
    ],
)
def test_a_value_of_another_type_is_refused(annotation, value, wanted):
    with pytest.raises(lb.InputError, match=f"x is .*, but must be {wanted}"):
        given(annotation, field(default=None), value)


@pytest.mark.parametrize(
    ("annotation", "whole"), [(int, True), (typing.Any, True), (np.float64, False), ("float", False)]
)
def test_a_parameter_with_whole_limits_is_whole_unless_it_is_a_float(annotation, whole):
    kind = make_dataclass(
        "Mine", [("x", annotation, lb.parameter(2, low=1, high=3))], bases=(Taster,), frozen=True
    )
    assert fields.ranges(kind())["x"].integer is whole


def test_a_plain_default_shows_the_type_where_the_annotation_is_not_plain():
    assert given(typing.Sequence[float], (0.3, 0.7), [0.2, 0.8]) == (0.2, 0.8)
    assert given(typing.Annotated[float, {}], 0.5, 1) == 1.0
    for annotation, default, value in (typing.Sequence[float], (0.5,), "ab"), (np.float64, 0.5, "x"):
        with pytest.raises(lb.InputError, match="but must be"):
            given(annotation, default, value)
