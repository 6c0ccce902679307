"""The examples in the manual, so that tests run what a reader would copy."""

import re

from support import ROOT


def example(page, language, holding):
    """The one fenced block of that language in docs/`page` that holds this text."""
    text = (ROOT / "docs" / page).read_text(encoding="utf-8")
    (block,) = [b for b in re.findall(rf"^```{language}\n(.*?)^```", text, re.M | re.S) if holding in b]
    return block
