"""The hardware of each kind of layer: its legal foldings, their speed and cost, and their RTL."""
