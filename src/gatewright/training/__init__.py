"""Training a classifier as a float twin, then with quantisation, and scoring both."""
