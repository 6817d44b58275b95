"""The underwater experiment: 1080p frames cut into tiles, each labelled safe or dangerous."""
