"""Runs the command line in this process."""

from click.testing import CliRunner

from dementia_risk.cli import main


def run(*arguments):
    return CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
