import shlex

from tests.support import cli
from tests.test_docs import blocks


def test_the_examples_of_the_paper_page_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    commands = "".join(blocks("paper.md", "sh")).replace("\\\n", "").replace("simulated", "simulated:1500")
    for line in commands.splitlines():
        assert cli(*shlex.split(line)[1:]).exit_code == 0, line
    assert r"\label{tab:main}" in (tmp_path / "main.tex").read_text("utf-8")
    exec("".join(blocks("paper.md", "python")), {})
    assert len(list(tmp_path.iterdir())) == 5
