"""Runs each line of its input as a cell, and prints the milliseconds that it took."""

import sys
import time

from jupyter_client.manager import KernelManager

manager = KernelManager(kernel_name="python3", transport="ipc")
manager.start_kernel()
client = manager.client()
client.start_channels()
client.wait_for_ready()
for code in sys.stdin:
    outputs: list[dict[str, object]] = []
    began = time.perf_counter()
    reply = client.execute_interactive(code, output_hook=outputs.append)
    elapsed = time.perf_counter() - began
    assert reply["content"]["status"] == "ok", reply
    print(elapsed * 1e3, flush=True)
client.stop_channels()
manager.shutdown_kernel(now=True)
del client
