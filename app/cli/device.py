"""The --device option, for every command that may run a network."""

import os

import click

from sgg_core.support.devices import VARIABLE, choose_device


def _choose(context: click.Context, option: click.Parameter, name: str | None) -> None:
    if name:
        os.environ[VARIABLE] = name  # so that it also reaches the app's background trainings
        choose_device()


device_option = click.option(
    "--device",
    metavar="NAME",
    expose_value=False,
    callback=_choose,
    help="cpu, cuda, cuda:N or mps.  [default: a GPU if there is one]",
)
