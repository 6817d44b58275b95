"""The MobileNetV2 experiment: data, models and tables. The hardware is gatewright.engine."""
