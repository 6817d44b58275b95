"""The stages of a build, the choice of back end, and typed results."""
