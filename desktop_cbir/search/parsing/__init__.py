"""Reading the search box.

`tokens` splits the text. `terms` finds the names, dates and joining words among the tokens,
`phrases` gathers the words about the picture, and `grammar` joins them all into an expression.
"""
