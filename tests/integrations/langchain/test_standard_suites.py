"""LangChain's own suites for retrievers and tools."""

import pytest
from langchain_tests.integration_tests import RetrieversIntegrationTests, ToolsIntegrationTests
from langchain_tests.unit_tests import ToolsUnitTests

from memkit_langchain import MemkitRetriever, memory_tools

EXAMPLES = {
    "load_memory": {"query": "sourdough"},
    "save_memory": {"text": "Bakes daily."},
    "save_quote": {"said": "Metric units only."},
    "reinforce_memory": {"id": 1},
    "demote_memory": {"id": 1},
}


class TestRetriever(RetrieversIntegrationTests):
    retriever_constructor = MemkitRetriever
    retriever_query_example = "sourdough starter"

    @pytest.fixture(autouse=True)
    def _filled(self, ana):
        for flour in ("rye", "spelt", "wheat", "barley", "oats"):
            ana.learn(f"The sourdough starter likes {flour}.")
        self.memory = ana

    @property
    def retriever_constructor_params(self):
        return {"memory": getattr(self, "memory", None)}


class EachCoreTool:
    @pytest.fixture(autouse=True, params=EXAMPLES)
    def _tool(self, request, ana):
        ana.learn("Keeps a sourdough starter.")
        self.under_test = next(tool for tool in memory_tools(ana) if tool.name == request.param)

    @property
    def tool_constructor(self):
        return getattr(self, "under_test", None)

    @property
    def tool_invoke_params_example(self):
        return EXAMPLES[self.under_test.name] if self.tool_constructor else {}


class TestToolsUnit(EachCoreTool, ToolsUnitTests):
    pass


class TestToolsIntegration(EachCoreTool, ToolsIntegrationTests):
    pass
