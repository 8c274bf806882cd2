"""Rows that are equal only because there are few columns are no copies."""

import numpy as np
import pandas as pd
import pytest

from pipeline.data.copies import find_families, find_twins

RNG = np.random.default_rng(0)
VISITS = pd.DataFrame({"visit": np.tile(np.arange(8), 20), "arm": np.repeat(np.arange(20) % 2, 8)})
SUBJECTS = np.repeat(np.arange(20), 8)
SCORES = RNG.normal(size=160)


@pytest.mark.parametrize("y", [SCORES, (SCORES > 0).astype(int)])
@pytest.mark.parametrize("more", [{}, {"week": 4 * VISITS.visit, "dose": VISITS.visit**2}])
def test_equal_visits_do_not_chain_the_subjects(y, more):
    twins = find_twins(VISITS.assign(**more), y, serial=[])
    np.testing.assert_array_equal(find_families(twins, SUBJECTS), SUBJECTS)


def test_a_table_of_few_columns_that_was_stacked_twice_has_copies():
    twins = find_twins(pd.concat([VISITS] * 2), np.tile(SCORES, 2), serial=[])
    np.testing.assert_array_equal(twins, np.tile(np.arange(160), 2))


def test_the_repeated_red_wines_are_copies(red_wine):
    X, y = red_wine
    twins = find_twins(pd.DataFrame(X), y, serial=[])
    np.testing.assert_array_equal(pd.Series(twins).duplicated(), pd.DataFrame(X).duplicated())


def test_equal_texts_are_copies_even_as_the_only_column():
    texts = pd.DataFrame({"message": [f"call me at {k}" for k in range(40)] * 4})
    twins = find_twins(texts, np.arange(160) % 2, serial=[], has_text=True)
    assert len(set(twins)) == 40
