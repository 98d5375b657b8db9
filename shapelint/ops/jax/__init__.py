"""Shape functions of JAX. `jax.numpy` and `jax.scipy` have none: they are aliases of NumPy and SciPy."""
