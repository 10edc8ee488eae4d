"""The build hook that compiles the Java shim, so that the repository contains no jar."""

import sys
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class JarBuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sys.path.insert(0, self.root)  # weka_ca is not installed in the build environment.
        from weka_ca.bridge.jar import build_jar

        build_jar()
