"""Which rows belong together, and the one splitter that keeps them together."""
