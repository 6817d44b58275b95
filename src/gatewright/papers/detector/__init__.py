"""The event-camera detector is trained in stages, and each stage is scored and run on one design."""
