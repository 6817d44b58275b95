"""The on-chip trainer: back-propagation of a network with one hidden layer, wholly in RTL."""
