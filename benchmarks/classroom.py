"""20 visitors move sliders at once for two minutes: python -m benchmarks.classroom (Linux, for its memory)"""

import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlencode

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from benchmarks.support import SLICE, empty_workspace
from sgg_core import Comparison, Gain, open_run
from tests.browser import serving


def rerun(socket: ClientConnection, **values: float) -> dict[str, str]:
    """Ask for the Compare page at this address, as a browser does. Returns the metrics shown."""
    request, metrics = BackMsg(), {}
    request.rerun_script.page_name, request.rerun_script.query_string = "compare", urlencode(values)
    socket.send(request.SerializeToString())
    while not (message := ForwardMsg.FromString(socket.recv(timeout=300))).HasField("script_finished"):
        element = message.delta.new_element
        assert not element.HasField("exception"), element.exception.message
        if element.HasField("metric"):
            metrics[element.metric.label] = element.metric.body
    return metrics


def visit(address: str, seed: int, until: float) -> list[tuple[dict, dict[str, str], float]]:
    """Each move until the time is up, with the answer and the wait."""
    random, moves = np.random.default_rng(seed), []
    with connect(
        f"{address.replace('http', 'ws')}/_stcore/stream", max_size=None, proxy=None, ping_interval=None
    ) as socket:
        while not moves or time.monotonic() < until:
            move = {
                "alpha": random.choice([0, 5]),
                "beta": random.integers(11),
                "tail_weight": random.integers(21) / 20,
            }
            start = time.monotonic()
            moves.append((move, rerun(socket, **move), time.monotonic() - start))
            time.sleep(random.uniform(0, 2))
    return moves


def is_right(data: object, move: dict, shown: dict[str, str]) -> bool:
    run = open_run(data, alpha=int(move["alpha"]))
    after = run.evaluate("adaptive", beta=move["beta"], tail_weight=move["tail_weight"])
    before = open_run(data, alpha=0).evaluate()
    tiles = {f"Change in {name}@100": after.headline[name] - old for name, old in before.headline.items()}
    tiles["mR over the frontier"] = Gain(Comparison(before, after)).over_frontier
    return shown == {label: f"{value:+z.1f}" for label, value in tiles.items()}


def main(visitors: int = 20, seconds: int = 120) -> None:
    for alpha in (0, 5):
        open_run(SLICE, alpha=alpha).evaluate("adaptive").result()
    with serving("--data", SLICE) as (address, server), ThreadPoolExecutor(visitors) as pool:

        def megabytes() -> int:
            return (
                int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) // 1000
            )

        visit(address, 0, 0)
        memory, until = [megabytes()], time.monotonic() + seconds
        visits = [pool.submit(visit, address, seed, until) for seed in range(visitors)]
        for _ in range(4):
            time.sleep(seconds / 4)
            memory.append(megabytes())
        moves = [move for each in visits for move in each.result()]
    right = sum(is_right(SLICE, move, shown) for move, shown, _ in moves)
    print(
        f"{right:,} of {len(moves):,} answers right; median wait {statistics.median(m[2] for m in moves):.2f} s"
    )
    print(f"Server memory in MB, with one visitor and then each {seconds // 4} s: {memory}")


if __name__ == "__main__":
    with empty_workspace():
        main()
