"""The neural networks, as plain PyTorch modules. They take bytes: (batch, height, width, RGB)."""
