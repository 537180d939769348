"""tau-bench's retail tools as a domain. TAU_BENCH names a checkout of sierra-research/tau-bench."""

import os
import sys
from pathlib import Path
from types import ModuleType

from turnwright import Domain

RETAIL = Path(os.environ["TAU_BENCH"], "tau_bench/envs/retail").resolve()
# These packages' own `__init__` files import model vendors' SDKs, which the tools don't need.
for name, folder in (
    ("tau_bench", RETAIL.parents[1]),
    ("tau_bench.envs", RETAIL.parent),
    ("tau_bench.envs.retail", RETAIL),
):
    sys.modules.setdefault(name, ModuleType(name)).__path__ = [str(folder)]

from tau_bench.envs.retail.data import load_data  # noqa: E402
from tau_bench.envs.retail.tools import ALL_TOOLS  # noqa: E402

POLICY = (RETAIL / "wiki.md").read_text()
domain = Domain("retail", state=load_data, policy=POLICY, parallel=False)
for tool in ALL_TOOLS:
    domain.tool(tool.invoke, schema=tool.get_info())
