"""MLPerf Tiny's four int8 reference models."""
