"""Made-up tables of the kinds that people bring, on which Auto's rules are decided.

Run it to compare methods on them: `families.py auto kernel`. The figure is the error on fresh rows, over that of the
best method for each table.
"""

import sys

import numpy as np

from splinefit_gui import fit

KINDS = ("straight", "additive", "pairs", "ridge", "steps", "power law", "bumps")


def _inputs(random, rows, count):
    """Often correlated, skewed or in few levels, as measurements are."""
    mixing = np.eye(count) + random.choice([0, 0.5]) * random.standard_normal((count, count))
    z = random.standard_normal((rows, count)) @ (mixing / np.linalg.norm(mixing, axis=0))
    shapes = (np.tanh, np.positive, lambda v: np.exp(0.7 * v), np.round)
    return np.column_stack([shapes[random.integers(4 if count > 1 else 3)](column) for column in z.T])


def _truth(random, kind, x):
    s, count = (x - x.mean(axis=0)) / x.std(axis=0), x.shape[1]
    sizes = random.standard_normal(count) * (random.random(count) < 0.75) + np.eye(count)[0]
    curves = [np.tanh, np.square, lambda v: np.sin(1.5 * v), lambda v: np.abs(v - 0.3), np.positive]
    additive = sum(size * curves[random.integers(5)](np.clip(v, -2.5, 2.5)) for size, v in zip(sizes, s.T, strict=True))
    along = s @ sizes / np.std(s @ sizes)
    if kind == "straight":
        return along
    if kind == "ridge":
        return np.tanh(1.5 * along) + 0.4 * np.tanh(s @ random.standard_normal(count))
    if kind == "steps":
        cuts = [s[:, random.integers(count)] > random.normal(0, 0.6) for _ in range(6)]
        return along + sum(random.normal() * cuts[k] * (cuts[k - 1] if k % 2 else 1) for k in range(6))
    if kind == "power law":
        return np.exp(1.1 * np.clip(along, -3, 3) + 0.2 * additive / additive.std())
    if kind == "bumps":
        near = s[:, :3]
        return sum(random.normal() * np.exp(-np.sum((near - near[k]) ** 2, axis=1) / 0.8) for k in range(8))
    return additive + (kind == "pairs") * np.tanh(s[:, 0]) * np.tanh(s[:, -1]) * additive.std()


def table(seed, fresh=3000):
    """Its name, the rows to fit, and fresh rows."""
    random = np.random.default_rng(seed)
    kind, rows, count = KINDS[seed % len(KINDS)], random.choice([32, 60, 120, 250, 500]), random.choice([1, 2, 3, 5, 8])
    x = _inputs(random, rows + fresh, count)
    y = _truth(random, kind, x)
    noise = random.choice([0.05, 0.15, 0.3, 0.6]) * random.standard_t(random.choice([4, 30]), len(y))
    y = y * np.exp(0.6 * noise) if kind == "power law" else y + y.std() * noise
    return f"{kind} {rows}×{count}", (x[:rows], y[:rows]), (x[rows:], y[rows:])


if __name__ == "__main__":
    methods, errors = sys.argv[1:] or ["auto", "kernel", "spline", "bp"], []
    for seed in range(84):
        name, rows, (x, y) = table(seed)
        errors.append([np.sqrt(np.mean((fit(*rows, method).model.predict(x) - y) ** 2)) for method in methods])
    ratios = np.array(errors) / np.min(errors, axis=1, keepdims=True)
    for method, own in zip(methods, ratios.T, strict=True):
        print(f"{method}: geometric mean {np.exp(np.log(own).mean()):.3f}, worst {own.max():.2f}")
