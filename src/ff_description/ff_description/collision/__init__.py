"""Keeping an arm clear of the table, of itself and of things. Importing this imports MuJoCo."""

from ff_description.collision.planner import BlockedError, plan_path
from ff_description.collision.route import Route
from ff_description.collision.workspace import Workspace

__all__ = ["BlockedError", "Route", "Workspace", "plan_path"]
