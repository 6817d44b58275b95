# Object detection on an event camera.
