"""Rewrite the docs' quoted answers, result tables and images from real runs.

`python docs/refresh.py [EXAMPLE ...]` runs the named examples, or all of them. A page quotes a run
between `<!-- loans.terminal -->` and `<!-- end -->`. A run's table is kept up to date if
docs/tables/ has a file for it, such as `article.audit.csv`.
"""

import re
import shutil
import sys
import textwrap
from pathlib import Path

import pipeline
from pipeline.cli.commands import pictures
from pipeline.report.content import answer_in
from pipeline.report.outline import sections_of
from pipeline.report.sections.background import understood
from pipeline.runs.folder import Run

DOCS = Path(__file__).parent
IMAGES = DOCS / "images"
PAGES = (
    DOCS.parent / "README.md",
    DOCS / "results.md",
    DOCS / "walkthrough.md",
    DOCS / "compare.md",
)
EXAMPLES = {
    "loans": [f"data.path={DOCS / 'loans.csv'}", "data.target=default"],
    "scored": ["data.target=churn", "baseline=old", "require=better", "by=[region]"],
    "article": ["experiment=article"],
    "baselines": ["experiment=baselines"],
    "regression": ["experiment=regression"],
    "suite": ["experiment=suite"],
}
SHORT_ANSWER = 3  # lines


def as_printed(lines: list[str]) -> str:
    wrapped = "\n".join(textwrap.fill(line, 96, subsequent_indent="  ") for line in lines)
    return f"```text\n{wrapped}\n```\n"


def as_quoted(lines: list[str]) -> str:
    return "".join(f"> - {line}\n" for line in lines)


def quote(run: Run, part: str) -> str:
    if part == "understood":
        return as_printed(understood(run.info.data))

    answer = answer_in(sections_of(run))
    if part == "terminal":
        return as_printed([f"- {line}" for line in answer])
    if part == "short":
        findings = set(run.findings.message)
        about_models = [line for line in answer if line not in findings]
        return as_quoted(about_models[:SHORT_ANSWER])
    if part == "answer":
        return as_quoted(answer)

    raise SystemExit(f"a page asks for the unknown part {part!r}")


def rewrite_quotes(example: str, run: Run) -> None:
    marked = re.compile(rf"(<!-- {example}\.(\w+) -->\n).*?(<!-- end -->)", re.DOTALL)

    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        text = marked.sub(lambda match: f"{match[1]}{quote(run, match[2])}\n{match[3]}", text)
        page.write_text(text, encoding="utf-8")


def copy_tables(example: str, run: Run) -> None:
    for table in (DOCS / "tables").glob(f"{example}.*.csv"):
        name = table.name.removeprefix(f"{example}.")
        shutil.copy(run.folder / "tables" / name, table)


def draw_images(article: Run) -> None:
    for name in ("scores", "figure3_random"):
        shutil.copy(article.folder / "figures" / f"{name}.png", IMAGES)

    pictures(IMAGES)
    for vector in IMAGES.glob("*.pdf"):
        vector.unlink()


def main() -> None:
    for example in sys.argv[1:] or EXAMPLES:
        if example == "scored":
            run = pipeline.compare(DOCS / "scored.csv", overrides=EXAMPLES[example])
        else:
            run = pipeline.run(overrides=EXAMPLES[example])
        rewrite_quotes(example, run)
        copy_tables(example, run)
        if example == "article":
            draw_images(run)


if __name__ == "__main__":
    main()
