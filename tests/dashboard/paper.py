"""Reads what the browser really prints, with Poppler."""

import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import pytest

# pdftohtml rounds sizes to whole units, so it is asked for thirds of a point.
_ZOOM = 3


class Printout(NamedTuple):
    pages: int
    text: str
    smallest_points: float


def printed(page, paper="A4"):
    """Prints the page to a PDF, and reads that back."""
    if not shutil.which("pdftohtml"):
        pytest.skip("needs Poppler's pdftohtml on PATH")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "page.pdf"
        page.pdf(path=path, format=paper)
        command = ["pdftohtml", "-xml", "-i", "-stdout", "-zoom", str(_ZOOM), path]
        document = ElementTree.fromstring(subprocess.run(command, capture_output=True, check=True).stdout)
    words = " ".join("".join(line.itertext()) for line in document.iter("text")).split()
    sizes = [int(font.attrib["size"]) / _ZOOM for font in document.iter("fontspec")]
    return Printout(len(document.findall("page")), " ".join(words), min(sizes))
