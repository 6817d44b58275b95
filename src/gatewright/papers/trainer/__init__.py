"""The on-chip trainer learns the paper's two functions, or a user's samples, beside software."""
