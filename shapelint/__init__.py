"""A static linter for the shapes in NumPy neural networks."""

from importlib import import_module

__version__ = "0.1.0"

_EXTENSION_MODULE = "shapelint.ipython.extension"  # imported by name, since every package imports this one


def load_ipython_extension(shell: object) -> None:
    """Called by IPython for `%load_ext shapelint`."""
    import_module(_EXTENSION_MODULE).register_extension(shell)


def unload_ipython_extension(shell: object) -> None:
    """Called by IPython for `%unload_ext shapelint`."""
    import_module(_EXTENSION_MODULE).unregister_extension(shell)
