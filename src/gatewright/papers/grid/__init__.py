"""The grid-inspection experiment: insulator faults, LeNet-5 and AlexNet, before and after optimisation."""
