"""Reading the tables in a PDF. `grids.pdf_grids` is the way in, and imports PDFium.

It works from the words on the pages, with rules and shading only as hints, so that a row cannot be lost for want of a
line around it: `page` gives the lines of text, `search` the lines of each table, `columns` and `rows` their cells,
and `missed_text` what was left outside.
"""
