import re

import pytest

from tests.support import ROOT, cli

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(
        rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL
    )


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_library_page_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(blocks("library.md", "python")), names)
    assert names["best"].headline["F"] > names["baseline"].headline["F"]
    assert (tmp_path / "report.html").exists()


def test_the_commands_of_the_metrics_page_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    lines = blocks("metrics.md", "sh")[0].replace("simulated", "simulated:1500").splitlines()
    assert [cli(*line.split()[1:]).exit_code for line in lines] == [0, 0, 0]
