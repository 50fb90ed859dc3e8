"""Start a tool from git's hooks without disturbing the hooks and hook managers already there."""

from githooks.health import inspect
from githooks.installation import install
from githooks.model import HookError, HookState, Outcome, Step, Tool
from githooks.removal import uninstall

__all__ = ["HookError", "HookState", "Outcome", "Step", "Tool", "inspect", "install", "uninstall"]
