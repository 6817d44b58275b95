"""The benchmark: the tuned kernels against stock FINN, and against published figures."""
