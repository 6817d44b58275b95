"""The dataflow back end: one pipelined core for each layer of an integer network."""
