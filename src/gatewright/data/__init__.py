"""Public data sets and the samples cut from them."""
