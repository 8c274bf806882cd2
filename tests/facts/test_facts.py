"""Every kind of fact has words, and comes back from the manifest as it went in."""

from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

import pytest

from pipeline import load_run
from pipeline.facts import Fact
from pipeline.facts.findings import Finding, GridChange, Trial
from pipeline.facts.notes import Note
from pipeline.report.wording.findings import word_finding
from pipeline.report.wording.notes import word_note, word_reason
from pipeline.runs.manifest import StudyManifest
from support import ROOT

PARTS = {GridChange, Trial}  # worded and stored within the findings that hold them
PLAIN = {str: "logistic", int: 3, float: 0.25, Any: 2, NoneType: None}  # the text names a model
VARIANTS = 12  # enough to meet every choice of a field


def kinds_of(base):
    """The classes without subclasses of their own."""
    if not base.__subclasses__():
        return [base]
    return [kind for child in base.__subclasses__() for kind in kinds_of(child)]


def example(annotation, variant):
    """A value of this type. Where the type offers a choice, `variant` makes it."""
    origin = get_origin(annotation)
    arguments = get_args(annotation)
    if annotation is bool:
        return variant % 4 < 2
    if origin is Literal:
        return arguments[variant % len(arguments)]
    if origin in (Union, UnionType):
        return example(arguments[variant % len(arguments)], variant // 2)
    if origin in (list, tuple):
        return origin(example(each, variant) for each in arguments)
    if origin is dict:
        return dict([example(tuple[arguments], variant)])
    if annotation in PLAIN:
        return PLAIN[annotation]

    fields = annotation.model_fields.items()
    return annotation(**{name: example(field.annotation, variant) for name, field in fields})


@pytest.fixture(scope="module")
def run():
    return load_run(ROOT / "tests" / "stored" / "format_3")


@pytest.fixture(
    params=[kind for kind in kinds_of(Fact) if kind not in PARTS], ids=lambda kind: kind.__name__
)
def facts(request):
    return [example(request.param, variant) for variant in range(VARIANTS)]


def test_it_has_words(facts, run):
    for fact in facts:
        if isinstance(fact, Finding):
            words = word_finding(fact, run)
        elif isinstance(fact, Note):
            words = word_note(fact)
        else:
            words = word_reason(fact)

        assert words
        assert "None" not in words


def test_it_survives_the_manifest(facts, run):
    manifest = run.info.model_copy(deep=True)
    if isinstance(facts[0], Finding):
        manifest.findings = facts
    elif isinstance(facts[0], Note):
        manifest.data.notes = facts
    else:
        manifest.data.left_out = [("a column", fact) for fact in facts]

    back = StudyManifest.model_validate_json(manifest.model_dump_json())
    assert back.findings == manifest.findings
    assert back.data == manifest.data
