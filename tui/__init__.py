"""The terminal interface. It reads a run's files and leaves commands, and never trains."""

import lazy_loader

# Lazy, so that a command without a screen can import parts of this package but not Textual.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
