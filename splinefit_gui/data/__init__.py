"""Files and formulas in, a `Dataset` out."""
