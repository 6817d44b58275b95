"""One folder for each experiment: its studies, tables and figures."""
