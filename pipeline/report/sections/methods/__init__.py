"""The methods paragraph of a paper, written from the run."""

from pipeline.report.content import Passage, Section
from pipeline.report.sections.methods import data, inference, models, splits
from pipeline.report.sections.methods.compared import comparison
from pipeline.report.sections.methods.references import cited_in
from pipeline.runs.folder import ComparisonRun, Run, StudyRun, SuiteRun


def methods(run: StudyRun | SuiteRun, sentences: list[str]) -> Section:
    """`sentences` are what else there is to say of the models."""
    studies = run.studies() if isinstance(run, SuiteRun) else {run.info.data.name: run}
    paragraphs = [
        [*data.data(studies), *data.preprocessing(run, studies)],
        [*models.models(run, studies), *sentences],
        [*splits.splits(run, studies), *inference.inference(run, studies), _software(run)],
    ]
    sources = (study.info.data.credit for study in studies.values())
    return _section(paragraphs, sorted({f"Data: {source}." for source in sources if source}))


def methods_of_comparison(run: ComparisonRun) -> Section:
    return _section([[*comparison(run), _software(run)]], [])


def _section(paragraphs: list[list[str]], credits: list[str]) -> Section:
    text = [" ".join(paragraph) for paragraph in paragraphs if paragraph]
    works = cited_in(" ".join(text))
    bibtex = "\n".join(work.bibtex for work in works)
    passage = Passage("methods", text, [work.entry for work in works] + credits, bibtex)
    return Section("Methods, for a paper", [passage])


def _software(run: Run) -> str:
    versions = run.info.versions
    recipes = (entry.recipe for entry in run.info.models.values() if entry.recipe)
    has_catboost = any(recipe.estimator.startswith(models.BOOSTED) for recipe in recipes)
    catboost = f"CatBoost {versions.get('catboost')} (Prokhorenkova et al., 2018), " * has_catboost
    return (
        f"We used kernel-study {versions['kernel-study']} with scikit-learn "
        f"{versions['scikit-learn']} (Pedregosa et al., 2011), {catboost}"
        f"NumPy {versions['numpy']} and Python {versions['python']}."
    )
