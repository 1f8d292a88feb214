"""One update of gradient descent as a teacher would write it out, in the HTML that Qt's labels take."""

from collections.abc import Sequence

from splinefit_gui.base.arrays import Array
from splinefit_gui.base.language import tr
from splinefit_gui.fitting.core.steps import SampleUpdate
from splinefit_gui.models.cores.network import ACTIVATIONS, split_layers
from splinefit_gui.reporting.numbers import number

MOST_LISTED_NEURONS = 60
_MOST_TERMS = 3
# Each activation, and its slope in terms of its own value
_FORMULAS = {
    "logsig": ("1/(1 + e<sup>−z</sup>)", "a(1 − a)"),
    "tanh": ("tanh z", "(1 − a²)"),
    "softplus": ("ln(1 + e<sup>z</sup>)", "(1 − e<sup>−a</sup>)"),
    "relu": ("max(z, 0)", "[a &gt; 0]"),
}


def _plain(value: float) -> str:
    return number(float(value) + 0.0).replace("-", "−")


def _factor(value: float) -> str:
    return f"({_plain(value)})" if value < 0 else _plain(value)


def _sum_sign(terms: Array) -> str:
    return "Σ " if len(terms) > 1 else ""


def _products(weights: Array, signals: Array, first: int = 0) -> str:
    """Σ weight × signal, written out; of a long sum, the term `first` and the total of the rest."""
    if len(weights) <= _MOST_TERMS:
        return " + ".join(f"{_factor(w)} × {_factor(a)}" for w, a in zip(weights, signals, strict=True))
    rest = float(weights @ signals - weights[first] * signals[first])
    others = tr("the other {count}", count=len(weights) - 1)
    return f"{_factor(weights[first])} × {_factor(signals[first])} + {_factor(rest)}<sub>{others}</sub>"


class WorkedUpdate:
    """Follows one neuron of each hidden layer, and one output. Layers count from 1, as in the tutorial."""

    def __init__(self, sample: SampleUpdate, neuron: int, output: int, colours: Sequence[str]) -> None:
        self.sample, self.network, self.output, self.colours = sample, sample.before, output, colours
        self.signals = [signal[:, 0] for signal in self.network.forward(sample.u[:, None])]
        self.changes, self.last = split_layers(sample.change, self.network.sizes), len(self.network.layers)
        self.picks = [0, *(min(neuron, size - 1) for size in self.network.sizes[1:-1]), output]

    def _signal_name(self, depth: int) -> str:
        if depth == 0:
            return "u"
        return "a" if self.last == 2 else f"a<sub>{depth}</sub>"

    def _line(self, symbols: str, numbers: str, value: float) -> str:
        filled = f'<br><span style="color:{self.colours[0]}">= {numbers}</span> ' if numbers else " "
        return f'<p style="margin:0 0 5px 0">{symbols}{filled}=&nbsp;<b>{_plain(value)}</b></p>'

    def _forward(self) -> list[str]:
        lines, target, error = [], self.sample.target[self.output], self.sample.error[self.output]
        for depth, layer in enumerate(self.network.layers, 1):
            k, before = self.picks[depth], self.signals[depth - 1]
            total = float(layer[:-1, k] @ before + layer[-1, k])
            name, weights = "y" if depth == self.last else "z", f"{_sum_sign(before)}w<sub>{depth}</sub>"
            numbers = f"{_products(layer[:-1, k], before, self.picks[depth - 1])} + {_factor(layer[-1, k])}"
            lines.append(
                self._line(f"{name} = {weights} {self._signal_name(depth - 1)} + b<sub>{depth}</sub>", numbers, total)
            )
            if depth < self.last:
                lines.append(
                    self._line(
                        f"{self._signal_name(depth)} = {_FORMULAS[self.network.activation][0]}",
                        "",
                        self.signals[depth][k],
                    )
                )
        lines.append(self._line("e = y<sub>d</sub> − y", f"{_plain(target)} − {_factor(target - error)}", error))
        return [
            *lines,
            self._line(
                "E = ½ Σ e²" if len(self.sample.error) > 1 else "E = ½ e²",
                "",
                0.5 * float(self.sample.error @ self.sample.error),
            ),
        ]

    def _backward(self) -> list[str]:
        lines, rate, deltas = [], _plain(self.sample.rate), self.sample.deltas

        def delta_name(depth: int) -> str:
            if depth == self.last:
                return "e"
            return "δ" if self.last == 2 else f"δ<sub>{depth}</sub>"

        for depth in range(self.last, 0, -1):
            k, source, delta = self.picks[depth], self.picks[depth - 1], deltas[depth - 1][self.picks[depth]]
            if depth < self.last:
                slope = ACTIVATIONS[self.network.activation].slope(self.signals[depth])[k]
                onward = self.network.layers[depth][k]
                passed = _products(onward, deltas[depth], self.picks[depth + 1])
                symbols = f"{_FORMULAS[self.network.activation][1]} {_sum_sign(onward)}w<sub>{depth + 1}</sub> {delta_name(depth + 1)}"
                lines.append(
                    self._line(
                        f"{delta_name(depth)} = {symbols}",
                        f"{_factor(slope)} × " + (passed if len(onward) == 1 else f"[{passed}]"),
                        delta,
                    )
                )
            step, signal = f"{rate} × {_factor(delta)}", _factor(self.signals[depth - 1][source])
            symbols = f"Δw<sub>{depth}</sub> = η {delta_name(depth)} {self._signal_name(depth - 1)}"
            lines.append(self._line(symbols, f"{step} × {signal}", self.changes[depth - 1][source, k]))
            lines.append(
                self._line(f"Δb<sub>{depth}</sub> = η {delta_name(depth)}", step, self.changes[depth - 1][-1, k])
            )
        return lines

    def columns(self) -> dict[str, Array]:
        """For every neuron of the first hidden layer, with its links to the first input and to the next pick."""
        first, second, onward = *self.network.layers[:2], self.picks[2]
        return {
            "w<sub>1</sub>": first[0],
            "b<sub>1</sub>": first[-1],
            "a": self.signals[1],
            "w<sub>2</sub>": second[:-1, onward],
            "δ": self.sample.deltas[0],
            "Δw<sub>1</sub>": self.changes[0][0],
            "Δb<sub>1</sub>": self.changes[0][-1],
            "Δw<sub>2</sub>": self.changes[1][:-1, onward],
        }

    def _table(self) -> str:
        columns = self.columns()
        rows = ["<tr><th></th>" + "".join(f'<th align="right">{name}</th>' for name in columns) + "</tr>"]
        for k in range(min(self.network.sizes[1], MOST_LISTED_NEURONS)):
            cells = [str(k + 1), *(number(float(values[k]) + 0.0, 3).replace("-", "−") for values in columns.values())]
            shade = f' bgcolor="{self.colours[1]}"' if k == self.picks[1] else ""
            rows.append(
                f"<tr{shade}>"
                + "".join(f'<td align="right" style="white-space:pre">{cell}</td>' for cell in cells)
                + "</tr>"
            )
        return f'<table width="100%" cellspacing="0" cellpadding="2">{"".join(rows)}</table>'

    def html(self, side_by_side: bool) -> str:
        sample, output = self.sample, self.output
        given = f"u = <b>{', '.join(map(_plain, sample.u))}</b>, &nbsp; y<sub>d</sub> = <b>{_plain(sample.target[output])}</b>, &nbsp; η = {_plain(sample.rate)}"
        after = float(sample.target[output] - sample.after.predict(sample.u[None])[0, output])
        ending = tr(
            "After the update, this sample's error is {after}, against {before}.",
            after=_plain(after),
            before=_plain(sample.error[output]),
        )
        halves = [
            f'<p style="margin:0 0 5px 0"><b>{title}</b></p>{"".join(lines)}'
            for title, lines in ((tr("Forward"), self._forward()), (tr("Back"), self._backward()))
        ]
        body = (
            '<table width="100%" cellspacing="0"><tr><td width="50%">{}</td><td>{}</td></tr></table>'.format(*halves)
            if side_by_side
            else "".join(halves)
        )
        return f"<p>{tr('The sample')}: {given}</p>{body}<p>{ending}</p>{self._table()}"
