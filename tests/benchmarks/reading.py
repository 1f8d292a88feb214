"""Load a 1,000,000 × 3 CSV with no options, beside pandas.read_csv given the right ones. The goal is 1.3×."""

import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from splinefit_gui.data.reading import read_table


def main():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(1_000_000, 3)), columns=["a", "b", "c"])
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "data.csv")
        for label, separator, decimal in (("decimal points", ",", "."), ("decimal commas", ";", ",")):
            frame.to_csv(path, sep=separator, decimal=decimal, index=False, float_format="%.6f")
            readers = partial(read_table, path), partial(pd.read_csv, path, sep=separator, decimal=decimal)
            np.testing.assert_array_equal(*(read()["c"] for read in readers))
            ours, theirs = np.min([[timeit.timeit(read, number=1) for read in readers] for _ in range(7)], axis=0)
            print(f"{label}: SplineFit {ours:.3f} s, pandas {theirs:.3f} s, ratio {ours / theirs:.2f}")


if __name__ == "__main__":
    main()
