"""One sub-package for each method, and the table that lists them."""
