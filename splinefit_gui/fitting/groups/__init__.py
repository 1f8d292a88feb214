"""A fit for each group, and what the groups say of each other."""
