"""Self-contained HTML pages: one skeleton, one style sheet, and a template for each kind of page."""
