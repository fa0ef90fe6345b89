"""The scripts and style sheets that run in the browser."""

from importlib.resources import files


def source(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
