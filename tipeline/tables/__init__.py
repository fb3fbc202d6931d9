"""The one reader and the one writer of tables, whatever the file format.

Each package imports only those below it:

    writing    writes CSV files and workbooks
    editing    keeps a changed table's types, derived columns and typed totals right
    reading    from a file or a folder to rows
    columns    types, signs and units
    layout     headings, titles and the rows that hold data
    totals     tells totals and balances from data
    formats    from a file of any format to a grid of cells
    pdf, xlsx  the insides of those two formats
    common     the grid, addresses, limits, names, dates, words and questions
"""
