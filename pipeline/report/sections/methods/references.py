"""The works that a methods paragraph may cite."""

import re
from dataclasses import dataclass
from unicodedata import normalize

from pylatexenc.latexencode import unicode_to_latex

from pipeline.report.content import in_words

JMLR = "Journal of Machine Learning Research"
NEURIPS = "Advances in Neural Information Processing Systems"


@dataclass(frozen=True)
class Work:
    authors: str  # as BibTeX lists them
    year: int
    title: str
    journal: str
    volume: int | None = None
    pages: str = ""

    @property
    def surnames(self) -> list[str]:
        return [author.partition(",")[0] for author in self.authors.split(" and ")]

    @property
    def citation(self) -> str:
        names = self.surnames
        return f"{names[0]} et al." if len(names) > 2 or "others" in names else in_words(names)

    @property
    def entry(self) -> str:
        names = self.citation if "others" in self.surnames else in_words(self.surnames)
        place = ", ".join(filter(None, [f"{self.journal} {self.volume or ''}".strip(), self.pages]))
        title = self.title if self.title.endswith("?") else f"{self.title}."
        return f"{names} ({self.year}). {title} {place}."

    @property
    def bibtex(self) -> str:
        key = normalize("NFKD", self.surnames[0].split()[-1]).encode("ascii", "ignore").decode()
        fields = {
            "author": unicode_to_latex(self.authors),
            "title": f"{{{self.title}}}",
            "journal": self.journal,
            "year": self.year,
            "volume": self.volume,
            "pages": self.pages.replace("–", "--"),
        }
        lines = "".join(f"  {name} = {{{value}}},\n" for name, value in fields.items() if value)
        return f"@article{{{key.lower()}{self.year},\n{lines}}}\n"


WORKS = (
    Work(
        "Bayle, P. and Bayle, A. and Janson, L. and Mackey, L.",
        2020,
        "Cross-validation confidence intervals for test error",
        NEURIPS,
        33,
    ),
    Work(
        "Benavoli, A. and Corani, G. and Mangili, F.",
        2016,
        "Should we really use post-hoc tests based on mean-ranks?",
        JMLR,
        17,
        "1–10",
    ),
    Work(
        "DeLong, E. R. and DeLong, D. M. and Clarke-Pearson, D. L.",
        1988,
        "Comparing the areas under two or more correlated receiver operating characteristic "
        "curves: a nonparametric approach",
        "Biometrics",
        44,
        "837–845",
    ),
    Work(
        "Demšar, J.",
        2006,
        "Statistical comparisons of classifiers over multiple data sets",
        JMLR,
        7,
        "1–30",
    ),
    Work(
        "Dunnett, C. W.",
        1955,
        "A multiple comparison procedure for comparing several treatments with a control",
        "Journal of the American Statistical Association",
        50,
        "1096–1121",
    ),
    Work(
        "Fathi Hafshejani, Sajad and Moberfard, Zahra",
        2022,
        "A new trigonometric kernel function for support vector machine",
        "arXiv:2210.08585",
    ),
    Work(
        "Holm, S.",
        1979,
        "A simple sequentially rejective multiple test procedure",
        "Scandinavian Journal of Statistics",
        6,
        "65–70",
    ),
    Work(
        "Hsu, J. C.",
        1984,
        "Constrained simultaneous confidence intervals for multiple comparisons with the best",
        "Annals of Statistics",
        12,
        "1136–1144",
    ),
    Work(
        "Learned-Miller, E. and Thomas, P. S.",
        2019,
        "A new confidence interval for the mean of a bounded random variable",
        "arXiv:1905.06208",
    ),
    Work(
        "McNemar, Q.",
        1947,
        "Note on the sampling error of the difference between correlated proportions or "
        "percentages",
        "Psychometrika",
        12,
        "153–157",
    ),
    Work(
        "Nadeau, C. and Bengio, Y.",
        2003,
        "Inference for the generalization error",
        "Machine Learning",
        52,
        "239–281",
    ),
    Work(
        "Pedregosa, F. and others",
        2011,
        "Scikit-learn: machine learning in Python",
        JMLR,
        12,
        "2825–2830",
    ),
    Work(
        "Prokhorenkova, L. and others",
        2018,
        "CatBoost: unbiased boosting with categorical features",
        NEURIPS,
        31,
    ),
)


def cited_in(text: str) -> list[Work]:
    return [
        work for work in WORKS if re.search(rf"{re.escape(work.citation)},? \(?{work.year}", text)
    ]
