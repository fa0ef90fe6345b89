"""What many test files need: the real data, if it is there, and the command line."""

import json
import os
from pathlib import Path

import pytest
from click.testing import CliRunner

from sgg_app.cli import main

ROOT = Path(__file__).parents[1]
DATA = ROOT.parent / "shared" / "data"
SLICE = DATA / "vg150-slice"

needs_data = pytest.mark.skipif(
    not DATA.is_dir() and not os.environ.get("CI"), reason="the real data is not in ../shared/data"
)


def cli(*arguments):
    """Run the command; an exception that would reach the user as a traceback fails the test."""
    return CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)


def cli_json(*arguments):
    result = cli(*arguments, "--json")
    assert result.exit_code == 0, result.stderr
    return json.loads(result.stdout)
