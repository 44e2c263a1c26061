"""The figures of a run, as Markdown, JSON and a chart."""
