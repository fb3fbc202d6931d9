"""Reading the tables in a PDF. `grids.pdf_grids` is the way in, and imports PDFium.

It works from the words on the pages, with rules and shading only as hints, so that a row cannot be lost for want of a
line around it: `loading` gives the lines of text, `finding` the lines of each table, `columns` and `rows` their cells,
and `checking` what was left outside.
"""
