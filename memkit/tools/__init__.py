"""What a model can do to a memory. Each tool is defined here once; integrations convert it."""

from memkit.tools.groups import ABOUT, GROUPS, select
from memkit.tools.tool import Call, Reply, Tool

__all__ = ["ABOUT", "GROUPS", "Call", "Reply", "Tool", "select"]
