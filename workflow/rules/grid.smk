# Grid inspection: LeNet-5 and AlexNet.
