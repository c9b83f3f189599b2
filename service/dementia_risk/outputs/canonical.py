"""The canonical URLs that name our extensions, code systems and operation in FHIR."""

import os
import re
from functools import lru_cache

from dementia_risk.errors import SettingsError

_SETTING = "DEMENTIA_RISK_CANONICAL_BASE"
# Names, not addresses: nothing is served there.
_DEFAULT_BASE = "https://dementia-risk.example/fhir"
# In a canonical URL, `|` would start a version and `#` a fragment.
_BASE = re.compile(r"https?://\w[\w.:-]*(/[\w.~%/-]*)?", re.ASCII)


def canonical_base() -> str:
    """The site's own base, or else the default. It refuses a malformed one."""
    return _checked(os.environ.get(_SETTING, ""))


@lru_cache(maxsize=1)
def _checked(setting: str) -> str:
    base = setting.strip() or _DEFAULT_BASE
    if not _BASE.fullmatch(base):
        raise SettingsError(
            f"{_SETTING}: {base} is not a base for canonical URLs. Write it as "
            "https://fhir.example.org/dementia-risk, with no query or fragment."
        )
    return base.rstrip("/")


def canonical(path: str) -> str:
    """The canonical URL of a path such as `CodeSystem/model`."""
    return f"{canonical_base()}/{path}"
