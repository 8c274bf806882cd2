"""What a report must say of the article and its kernels, so that it stands alone."""

from collections.abc import Sequence

from pipeline.report.content import Section, Table
from pipeline.runs.folder import JudgedRun, Run

TITLE = "The kernels"
SOURCE = (
    "a blog article by 吳宇翔, which tries the kernel of Fathi Hafshejani and Moberfard "
    "(arXiv:2210.08585) on red Wine Quality"
)
FORMULAS = {
    "Gaussian": "exp(−d² / (2σ²))",
    "Sin": "sin(π / (2 + σ d²))",
    "Mixed": "β · Sin + (1 − β) · Gaussian",
    "Polynomial": "(1 + x · z / p)^degree",
}
RECONSTRUCTION = (
    f"The sin and mixed kernels come from {SOURCE}. Their formulas here are a reconstruction: our "
    "copy of the article has lost its formulas, and of the paper we have only the abstract. "
    "Standardising the features, the polynomial’s form and which term β weighs are our choices."
)


def kernels_used(run: Run, models: Sequence[str] = ()) -> list[str]:
    """By these models, or else by any."""
    recipes = filter(None, (run.info.models[model].recipe for model in models or run.info.models))
    names = {name for recipe in recipes for name in recipe.kernels}
    if "Mixed" in names:
        names |= {"Gaussian", "Sin"}
    return [name for name in FORMULAS if name in names]


def terms(run: Run) -> dict[str, str]:
    found = {}
    used = kernels_used(run)
    if run.info.article:
        found["published"] = f"In {SOURCE}. Our formulas for its kernels are a reconstruction."
    if "Mixed" in used:
        found["β"] = "The mixed kernel is β times the sin kernel plus 1 − β times the Gaussian."
    if {"Gaussian", "Sin"} & set(used):
        found["σ"] = "It sets how far a kernel reaches."
    return found


def kernels(run: Run) -> Section:
    """Among the usual models, only the advised one's kernel is of interest."""
    models = list(run.info.models)
    if isinstance(run, JudgedRun) and not run.is_about_kernels:
        models = [run.winner]
    used = kernels_used(run, models)
    caption = (
        "A kernel says how alike two rows x and z are; d is the distance between them, over p "
        "standardised features."
    )
    rows = [[name, FORMULAS[name]] for name in used]
    table = Table("kernels", caption, ["Kernel", "Formula"], rows)
    if "Sin" in used:
        return Section(TITLE, [RECONSTRUCTION, table])
    return Section(TITLE, [table])


def for_methods(run: Run) -> list[str]:
    used = kernels_used(run)
    if not used:
        return []

    formulas = "; ".join(f"{name}, {FORMULAS[name]}" for name in used)
    sentences = [f"For rows x and z at distance d over p features, the kernels were: {formulas}."]
    if "Sin" in used:
        sentences.append(
            "The sin kernel is reconstructed after Fathi Hafshejani and Moberfard (2022)."
        )
    return sentences
