"""A model's validation report, as this site serves it."""

import re

from dementia_risk.clinical.bands import Bands
from dementia_risk.model.manifest import REPORT_FILE, read_manifest
from dementia_risk.model.model import Model

_BODY = re.compile(rb"<body\b[^>]*>", re.IGNORECASE)
_STYLE = "margin:16px 0;padding:12px 16px;border:2px solid #8a5300;background:#fdf1d6;color:#1c2630"


def read_report(model: Model) -> bytes | None:
    """The folder's report, if it has one. It opens with a notice where the site has moved the bands."""
    path = model.folder / REPORT_FILE
    if not path.is_file():
        return None
    report = path.read_bytes()
    if model.manifest.id not in model.site.bands:
        return report
    here, reported = model.manifest.bands, read_manifest(model.folder).bands
    if here is None or reported is None or here.starts == reported.starts:
        return report
    notice = (
        f'<p role="note" style="{_STYLE}"><b>This site uses other bands than this report.</b> '
        f"Results here are {_in_words(here)}. The report's bands, and its figures for them, are for "
        f"{_in_words(reported)}.</p>"
    )
    start = body.end() if (body := _BODY.search(report)) else 0
    return report[:start] + notice.encode() + report[start:]


def _in_words(bands: Bands) -> str:
    raised, high = (100 * risk for risk in bands.starts)
    return f"raised from {raised:.3g}% and high from {high:.3g}%"
