# MobileNetV2 on the engine.
