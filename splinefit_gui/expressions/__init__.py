"""One tree for formulas, equations and calculated columns. Nothing is ever executed as Python."""
