"""Network roles: parameters, layers, gradients and the meaning of each axis."""
