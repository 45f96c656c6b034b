"""The parts of a report, and the one HTML page that shows them."""

import base64
import io
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import jinja2

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Section:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]


def html_page(
    title: str,
    sections: Sequence[Section],
    notes: Sequence[str],
    figures: dict[str, "Figure"] | None = None,
) -> str:
    """One file that needs no other. A figure is shown under the section with its title."""
    loader = jinja2.PackageLoader("keenear.tonal", ".")
    template = jinja2.Environment(loader=loader, autoescape=True).get_template("page.html")
    pictures = {name: _encoded(figure) for name, figure in (figures or {}).items()}
    return template.render(title=title, sections=sections, notes=notes, pictures=pictures)


def _encoded(figure: "Figure") -> str:
    file = io.BytesIO()
    figure.savefig(file, format="svg", metadata={"Date": None})
    return base64.b64encode(file.getvalue()).decode()
