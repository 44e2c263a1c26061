"""The jinja2 templates of generated modules."""
