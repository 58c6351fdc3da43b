"""A template to one self-contained HTML file."""

from datetime import date
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from medsift import __version__
from medsift.files import PathLike, whole_file


def write_page(template: str, path: PathLike, **values: Any) -> None:
    pages = Environment(
        loader=PackageLoader("medsift.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    pages.filters["count"] = "{:,}".format
    html = pages.get_template(template).render(version=__version__, today=date.today(), **values)
    with whole_file(path) as draft:
        draft.write_text(html, encoding="utf-8")
