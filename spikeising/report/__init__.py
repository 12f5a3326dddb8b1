"""Reports: one HTML file each, which works offline.

A report is a template in `templates/` that extends `base.html`, filled by `page.render`.
"""
