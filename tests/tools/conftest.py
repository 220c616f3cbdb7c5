import pytest

from memkit.tools import GROUPS, Call, select


@pytest.fixture
def use(ana):
    """Calls a tool by name as a model would: in Ana's memory, unless given another `Call`."""
    tools = {tool.name: tool for tool in select(GROUPS)}

    def use(tool, call=None, /, **arguments):
        return tools[tool].run(call or Call(ana), arguments)

    return use
