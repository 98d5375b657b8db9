"""Shape functions of einops."""
