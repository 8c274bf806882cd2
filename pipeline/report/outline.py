"""What a run's report says, in order."""

from dataclasses import replace
from pathlib import Path

from pipeline.report.article import about
from pipeline.report.article.suite import other_data_sets
from pipeline.report.article.tables import article
from pipeline.report.build import own_blocks, write_report
from pipeline.report.content import Block, Figure, Section, Table
from pipeline.report.drawing import Studio
from pipeline.report.probes import probe_section
from pipeline.report.sections import (
    answer,
    background,
    claims,
    compared,
    errors,
    models,
    search,
    sets,
    suite,
)
from pipeline.report.sections.methods import methods, methods_of_comparison
from pipeline.report.sections.probabilities import probabilities
from pipeline.report.sections.subgroups import subgroups
from pipeline.report.terms import terms_of
from pipeline.runs.folder import AnyRun, ComparisonRun, StudyRun, SuiteRun
from pipeline.work.workers import Call

Outlines = dict[Path, list[Section]]  # by each run's folder


def sections_of(run: AnyRun) -> list[Section]:
    if isinstance(run, ComparisonRun):
        return _of_comparison(run)
    if isinstance(run, SuiteRun):
        return _of_suite(run, run.studies())
    sections = _of_study(run)
    sets.name_the_set(run, sections)
    return sections


def outlines_of(run: AnyRun) -> Outlines:
    return {each.folder: sections_of(each) for each in _with_its_sets(run)}


def write_reports(
    run: AnyRun, outlines: Outlines, studio: Studio, meanwhile: Call = lambda: None
) -> None:
    """Write the run's report, and for a suite each data set's too."""
    figures = {
        folder / "figures": [block for block in own_blocks(sections) if isinstance(block, Figure)]
        for folder, sections in outlines.items()
    }
    studio.write(figures, meanwhile)
    for each in _with_its_sets(run):
        write_report(each, outlines[each.folder], terms_of(each) | about.terms(each))


def _with_its_sets(run: AnyRun) -> list[AnyRun]:
    return [*run.studies().values(), run] if isinstance(run, SuiteRun) else [run]


def _of_study(run: StudyRun) -> list[Section]:
    return _merged(
        answer.answer(run),
        answer.how_to_predict(run),
        answer.diagnostics(run),
        claims.claims(run),
        Section("All models", [answer.scores_figure(run)], is_open=True),
        models.all_models(run),
        subgroups(run),
        article(run),
        about.kernels(run),
        models.audit(run),
        search.grids(run),
        errors.errors(run),
        probabilities(run),
        *(probe_section(run, name) for name in run.info.probes),
        background.data(run),
        methods(run, about.for_methods(run)),
        background.run_again(run),
    )


def _of_suite(run: SuiteRun, studies: dict[str, StudyRun]) -> list[Section]:
    return _merged(
        suite.answer(run),
        claims.claims(run),
        other_data_sets(run),
        suite.scores(run, studies),
        sets.findings(studies),
        sets.data_sets(run, studies),
        sets.each_set(run, studies),
        sets.search_times(run, studies),
        about.kernels(run),
        methods(run, about.for_methods(run)),
        background.run_again(run),
    )


def _of_comparison(run: ComparisonRun) -> list[Section]:
    first, scores = compared.first_screen(run)
    if run.info.headline and len(run.info.models) > 1:
        first.blocks.append(answer.scores_figure(run))
    return _merged(
        first,
        claims.claims(run),
        scores,
        subgroups(run),
        compared.the_input(run),
        methods_of_comparison(run),
        background.run_again(run),
    )


def _merged(*sections: Section) -> list[Section]:
    """One section for each title, without repeated paragraphs or anything empty."""
    by_title: dict[str, Section] = {}
    for section in sections:
        first = by_title.setdefault(section.title, section)
        if first is not section:
            said = [block for block in first.blocks if isinstance(block, str)]
            first.blocks += [block for block in section.blocks if block not in said]
    return [block for block in _filled(list(by_title.values())) if isinstance(block, Section)]


def _filled(blocks: list[Block]) -> list[Block]:
    kept: list[Block] = []
    for block in blocks:
        if isinstance(block, Section):
            if inner := _filled(block.blocks):
                kept.append(replace(block, blocks=inner))
        elif not (isinstance(block, Table) and block.is_empty):
            kept.append(block)
    return kept
