"""The plain table.

`sheets` turns a file into a `sheet` of cells, through `delimited`, `records` or `excel`. `layout`
says which column is which, by the names in `roles`. `long` and `wide` make typed columns, through
`numbers` and `dates`. `plain` takes those steps and checks the rows.
"""
