"""memkit's benchmarks. docs/benchmarks.md gives the method."""

import os
import tempfile
from pathlib import Path

# The peers read these when they are imported.
os.environ.update(
    ANONYMIZED_TELEMETRY="False",
    LANGSMITH_TRACING="false",
    MEM0_TELEMETRY="False",
    MEM0_DIR=str(Path(tempfile.gettempdir(), "memkit-benchmarks-mem0")),
    ORT_DISABLE_TELEMETRY="1",
)
