from hypothesis import given
from hypothesis import strategies as st

from pipeline.report.style import short_labels


@given(st.lists(st.text("ab ", max_size=50), unique=True, max_size=8))
def test_shortened_labels_still_differ(texts):
    labels = short_labels(["the same long start " + text for text in texts], 16)
    assert len(set(labels)) == len(texts)
    assert all(len(label) <= 19 for label in labels)


def test_a_shortened_label_keeps_the_part_that_differs():
    texts = [f"Customer satisfaction: {level}" for level in ("low", "high")] + ["Other"]
    assert short_labels(texts, 16) == ["Custo…ction: low", "Custo…tion: high", "Other"]
