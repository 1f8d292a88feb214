"""Help: what the two sources are, the formulas' functions, the keys, and the manual that comes with the app."""

import html
from collections.abc import Sequence
from typing import Any

from PySide6.QtCore import Qt, QUrl
from PySide6.QtGui import QAction, QImage, QKeySequence, QTextDocument
from PySide6.QtWidgets import QDialog, QListWidget, QTextBrowser, QWidget

from splinefit_gui.base.language import tr
from splinefit_gui.base.resources import MANUAL
from splinefit_gui.expressions.functions import FUNCTIONS, SPELLINGS
from splinefit_gui.ui.widgets import named, row

_FIRST_PAGES = tuple(
    f"{page}.md"
    for page in (
        "tour", "files", "columns", "choosing", "equations", "groups", "trust", "asking", "checking", "figures",
        "reports", "exports", "teaching", "scripting",
    )
)  # fmt: skip


def _paragraphs(*texts: str) -> str:
    return "".join(f"<p>{html.escape(text)}</p>" for text in texts)


def _table(rows: Sequence[tuple[str, str]]) -> str:
    cells = (f"<tr><td><b>{html.escape(left)}</b></td><td>{html.escape(right)}</td></tr>" for left, right in rows)
    return f'<table cellpadding="4">{"".join(cells)}</table>'


def _sources() -> str:
    tutorial = _paragraphs(
        "BP神经网络及拟合实例",
        tr(
            "A short Chinese tutorial on back-propagation. It derives the updates of a network with one hidden layer, and trains a 1-20-1 network on a sine, one sample at a time."
        ),
        tr("Its MATLAB listing departs from its own equations in two places. SplineFit follows the equations."),
    )
    paper = _paragraphs(
        "Yang, Zhong, Li, Zhang: 双输入样条神经网络权值与结构确定算法. Journal of Sun Yat-sen University (Natural Science), 2014, no. 3.",
        tr(
            "A network of two inputs whose neurons are spline functions. Its weights come from one pseudo-inverse, and a search over the sampling grid sets its size."
        ),
        tr(
            "The copy that SplineFit was built from lacks several formulas, the second target and table 2. The method is therefore a reconstruction, the second target a stand-in, and the table computed afresh."
        ),
    )
    ending = _paragraphs(
        tr("The first three examples reproduce them. The manual's page on mathematics has the details.")
    )
    return f"<h3>{tr('The tutorial')}</h3>{tutorial}<h3>{tr('The paper')}</h3>{paper}{ending}"


def _formulas() -> str:
    def taking(count: int) -> str:
        return "  ".join(name for name, meant in SPELLINGS.items() if FUNCTIONS[meant].operands == count)

    return (
        _table(
            [
                ("2x,  xy,  x sin x,  (x+1)(x-1)", tr("Products need no sign.")),
                ("x^2,  x²,  sin^2(x),  e^(-x),  √x", tr("Powers and roots.")),
                ("|x|,  (x > 3),  (0 < x < 1)", tr("A size; and tests, which are 1 or 0.")),
                ("z = …", tr("Names the output.")),
                ("a sin(bx)", tr("A letter with no range in the domain becomes a slider.")),
                ("x=0:2pi,  [0, 2pi],  0 < x < 2pi", tr("Ways to write a domain.")),
                ("pi,  π,  e", tr("Constants.")),
            ]
        )
        + _table(
            [
                (tr("One argument"), taking(1)),
                (tr("Two arguments"), taking(2)),
                ("if(test, a, b)", tr("a where the test holds, and otherwise b.")),
            ]
        )
        + _paragraphs(tr("log and ln are both the natural logarithm. Angles are in radians."))
    )


def _keys(actions: Sequence[QAction]) -> str:
    native = QKeySequence.SequenceFormat.NativeText
    rows = [
        (action.shortcut().toString(native), action.text().rstrip("…"))
        for action in actions
        if not action.shortcut().isEmpty()
    ]
    return _table(rows) + _paragraphs(
        tr("On a plot: arrows pan or turn, + and − zoom, and Home resets. On the timeline, arrows step.")
    )


class _Browser(QTextBrowser):
    def loadResource(self, kind: int, name: QUrl | str) -> Any:
        """The manual's pictures are wider than the page."""
        if kind != QTextDocument.ResourceType.ImageResource.value:
            return super().loadResource(kind, name)
        ratio, image = self.devicePixelRatioF(), QImage(str(MANUAL / "images" / QUrl(name).fileName()))
        image = image.scaledToWidth(
            round((self.viewport().width() - 50) * ratio), Qt.TransformationMode.SmoothTransformation
        )
        image.setDevicePixelRatio(ratio)
        return image


class HelpDialog(QDialog):
    def __init__(self, parent: QWidget, actions: Sequence[QAction]) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("SplineFit help"))
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._own = {"sources": _sources(), "formulas": _formulas(), "keys": _keys(actions)}
        self.titles = {"sources": tr("The two sources"), "formulas": tr("Formulas and functions"), "keys": tr("Keys")}
        for page in dict.fromkeys([*_FIRST_PAGES, *sorted(path.name for path in MANUAL.glob("*.md"))]):
            self.titles[page] = (MANUAL / page).read_text(encoding="utf-8").partition("\n")[0].lstrip("# ")
        self.contents, self.page = named(QListWidget(), tr("Contents")), named(_Browser(openLinks=False), tr("Page"))
        self.contents.addItems(list(self.titles.values()))
        self.contents.setFixedWidth(self.contents.sizeHintForColumn(0) + 28)
        self.contents.currentRowChanged.connect(self._show)
        self.page.anchorClicked.connect(
            lambda link: self.turn_to(link.fileName()) if link.fileName() in self.titles else None
        )
        self.page.document().setDocumentMargin(16)
        self.setLayout(row(self.contents, (self.page, 1), margin=10, spacing=10))
        self.resize(min(70 * self.fontMetrics().height(), parent.width()), parent.height() * 9 // 10)

    def turn_to(self, name: str) -> None:
        self.show()
        self.raise_()
        self.contents.setCurrentRow(list(self.titles).index(_FIRST_PAGES[0] if name == "manual" else name))

    def _show(self, position: int) -> None:
        name = list(self.titles)[position]
        if name in self._own:
            self.page.setHtml(f"<h2>{self.titles[name]}</h2>{self._own[name]}")
        else:
            self.page.setMarkdown((MANUAL / name).read_text(encoding="utf-8"))
