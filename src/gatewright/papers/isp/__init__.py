"""The time-of-flight ISP on modelled sensors and real captures."""
