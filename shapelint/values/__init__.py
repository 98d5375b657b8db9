"""What the interpreter computes with: arrays as shapes, and the Python around them."""
