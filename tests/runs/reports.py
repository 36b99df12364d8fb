"""Making reports, and reading them as a browser would without scripts."""

import json
from dataclasses import dataclass, field
from html.parser import HTMLParser

import numpy as np
from nbsim.report.__main__ import main


@dataclass
class Element:
    tag: str
    attributes: dict
    children: list = field(default_factory=list)

    def all(self, tag=None, **wanted):
        found = []
        for child in self.children:
            if isinstance(child, Element):
                fits = tag in (None, child.tag) and wanted.items() <= child.attributes.items()
                found += [child] * fits + child.all(tag, **wanted)
        return found

    @property
    def raw(self):
        parts = (it if isinstance(it, str) else it.raw * (it.tag != "script") for it in self.children)
        return "".join(parts)

    @property
    def text(self):
        return " ".join(self.raw.split())

    def section(self, name):
        (found,) = self.all("section", id=name)
        return found

    def article(self, title):
        """That of a probe or a balance."""
        return next(it for it in self.all("article") if f"{it.all('h3')[0].text} ".startswith(f"{title} "))

    @property
    def rows(self):
        """Of all tables in it, by their first cell; each by its columns' heads."""
        rows = {}
        for table in self.all("table"):
            heads = [cell.text for cell in table.all("th")]
            for row in table.all("tr")[1:]:
                cells = [cell.text for cell in row.all("td")]
                rows[cells[0]] = dict(zip(heads[1:], cells[1:], strict=True))
        return rows

    @property
    def facts(self):
        return {name.text: value.text for name, value in zip(self.all("dt"), self.all("dd"), strict=True)}

    @property
    def charts(self):
        return [json.loads(script.children[0]) for script in self.all("script", type="application/json")]

    @property
    def curves(self):
        return {
            curve["name"].strip(): (np.array(curve["x"], float), np.array(curve["y"], float))
            for chart in self.charts
            for curve in chart["curves"]
        }


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("page", {})]

    def handle_starttag(self, tag, attributes):
        element = Element(tag, dict(attributes))
        self.open[-1].children.append(element)
        if tag not in ("meta", "link", "img", "input"):
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def report(folder, *words, pictures=0):
    assert main([str(folder), *map(str, words), "--pictures", str(pictures)]) == 0
    parser = Parser()
    parser.feed((folder / "report.html").read_text("utf-8"))
    return parser.open[0]


def refusal(capsys, folder, *words):
    capsys.readouterr()
    assert main([str(folder), *map(str, words)]) == 2
    assert not (folder / "report.html").exists()
    return capsys.readouterr().err


def number(cell):
    """The first in it."""
    return float(cell.removeprefix("± ").split()[0].replace(",", "").removesuffix("%"))


def made_up(folder, times, columns, *, spacing=0.01, kind="pressure", **changes):
    """A finished 2D run with these readings, and no snapshots."""
    scenario = {
        "domain": {"min": [0, 0], "max": [1, 1], "boundary": ["remove", "remove"]},
        "model": {"type": "sph", "spacing": spacing, "density": 1000, "gravity": [0, -9.81]},
        "particles": [{"name": "water"}],
        "probes": [{"name": name, "type": kind, "at": [0.5, 0.5]} for name in columns],
        "time": {"end": float(times[-1])},
        "output": {},
    }
    summary = {"status": "finished", "warnings": [], "time": float(times[-1]), "particles": 9, "removed": 0}
    folder.mkdir(parents=True)
    (folder / "scenario.json").write_text(json.dumps(scenario | changes))
    (folder / "summary.json").write_text(json.dumps(summary))
    table = np.column_stack([times, *columns.values()])
    np.savetxt(folder / "probes.csv", table, "%.15g", ",", header=",".join(["time", *columns]), comments="")
    return folder
