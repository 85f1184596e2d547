from pathlib import Path

import jinja2

from clc_ros.report import words
from clc_ros.store.database import to_json

PAGES = Path(__file__).parent / "pages"


def template(name: str) -> jinja2.Template:
    """All that it is given is escaped."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(PAGES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.policies |= {"json.dumps_function": to_json, "json.dumps_kwargs": {}}
    for each in ("amount", "bounds", "counted", "date", "number", "pairs", "percent"):
        pages.filters[each] = getattr(words, each)
    pages.globals["not_measured"] = words.NOT_MEASURED
    return pages.get_template(name)
