"""`memkit demo`: weeks of chat through a LangChain agent, then a question through LlamaIndex."""

from memkit_demo.demo import run

__all__ = ["run"]
