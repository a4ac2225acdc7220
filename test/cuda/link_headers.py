"""Makes a folder that holds only PyTorch's headers, wherever its package keeps them."""

import sys
from importlib.util import find_spec
from pathlib import Path

folder = Path(sys.argv[1])
places = Path(find_spec("torch").origin).with_name("include"), Path(sys.prefix, "include")
source = next(place for place in places if (place / "ATen").exists())
folder.mkdir(exist_ok=True)
for name in ("ATen", "c10", "torch", "caffe2"):
    (folder / name).unlink(missing_ok=True)
    (folder / name).symlink_to(source / name)
