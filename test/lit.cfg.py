# ruff: noqa: F821  (lit supplies `config`)
import os

import lit.formats

config.name = "Shoal"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir"]
config.excludes = ["e2e", "install", "python", "sanitized", "Inputs"]
config.test_source_root = os.path.dirname(__file__)
config.environment["PATH"] = os.pathsep.join(
    [config.shoal_tools_dir, config.llvm_tools_dir, config.environment["PATH"]]
)
