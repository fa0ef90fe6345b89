import ast
import re
import shlex
from unittest.mock import patch

import pytest

from sgg_core.debias import METHODS
from tests.support import ROOT, cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL
    )


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{name}#{anchor}"


def test_the_results_page_has_the_words_of_its_template():
    template = (ROOT / "benchmarks" / "results" / "page.md.jinja").read_text(encoding="utf-8")
    page = (ROOT / "docs" / "results.md").read_text(encoding="utf-8")
    body = template[template.index("# Results") :]
    for words in re.split(r"\{\{.*?\}\}|\{%.*?%\}|\n", body):
        assert words in page


def test_the_library_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(blocks("library.md", "python")), names)
    assert names["best"].headline["F"] > names["baseline"].headline["F"]
    assert (tmp_path / "report.html").exists()


@pytest.mark.parametrize("page", ["metrics.md", "protocols.md"])
def test_the_opening_commands_of_a_page_run(tmp_path, monkeypatch, page):
    monkeypatch.chdir(tmp_path)
    lines = blocks(page, "sh")[0].replace("simulated", "simulated:1500").splitlines()
    assert [cli(*line.split()[1:]).exit_code for line in lines] == [0, 0, 0]


def test_the_page_on_your_own_method_runs_also_as_a_plugin(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code, names = "".join(blocks("your-method.md", "python")), {}
    exec(code, names)
    plain, aware = (
        names["run"].evaluate(each, tail_weight=0.6) for each in ("frontier", names["image_frontier"])
    )
    assert aware.headline == pytest.approx(plain.headline, abs=3)
    declarations = [
        part for part in ast.parse(code).body if not re.match(r"print|run =|softer", ast.unparse(part))
    ]
    (tmp_path / "mine.py").write_text("\n".join(map(ast.unparse, declarations)), encoding="utf-8")
    for line in blocks("your-method.md", "sh")[0].splitlines():
        with patch.dict(METHODS):
            assert cli(*line.split()[1:]).exit_code == 0
            assert "mass" in METHODS


def test_the_tutorial_runs(tmp_path, monkeypatch, home):
    monkeypatch.chdir(tmp_path)
    for line in (
        "".join(blocks("tutorial.md", "sh")).replace("\\\n", "").replace(":6000", ":1000").splitlines()
    ):
        result = cli(*shlex.split(line)[1:])
        assert result.exit_code == 0, result.stderr
    assert r"$\alpha$ 5 (derived)" in (tmp_path / "table.tex").read_text(encoding="utf-8")
    assert (tmp_path / "recall.pdf").read_bytes().startswith(b"%PDF")
