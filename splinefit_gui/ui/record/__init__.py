"""A record of a fit, as PDF or HTML. `project.record` says what is in it; this draws it."""
