"""Tables in, Plotly figures out. A point's customdata holds what a click on it refers to."""
