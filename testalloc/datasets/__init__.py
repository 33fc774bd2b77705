"""What a table means, and its repair: any published table in, one clean `Panel` out.

`load_data` is the way in. It finds a source (`sources`), works out what its columns and rows mean
(`recognise`), and repairs the counts (`clean`). `rates` turns those counts into positivity.
"""

import lazy_loader

# Loaded on first use, so that the engine can use `rates` and `renewal` without pandas.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
