"""One HTML page about a run, a sweep or several runs. See docs/report.md."""
