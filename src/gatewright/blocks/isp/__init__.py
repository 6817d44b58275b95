"""A time-of-flight image signal processor: raw phase frames in, depth and a point cloud out."""
