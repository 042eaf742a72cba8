"""Times the pages and the report's controls in Chromium, against a real server on loopback.

    python -m benchmarks.dashboard [--table FILE | --systems N]

Without --table it uses a synthetic leaderboard with 500 tasks. Each time runs to the frame that
shows the result, heat map included.
"""

import argparse
from pathlib import Path
from typing import Any

from benchmarks.service import finished, service, spread
from tests.dashboard.browser import chromium, watched_page
from tests.service.samples import table

ROUNDS = 20
OTHER_ROUNDS = 3

# A timer set inside a frame's callback fires once that frame is painted.
PAINTED = "await new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
LOAD = f"async () => {{ {PAINTED}; return performance.now() }}"
CHANGE = f"""async ([name, value]) => {{
    const fields = [...document.getElementsByName(name)];
    const field = fields.find(one => one.value === value) ?? fields[0];
    const start = performance.now();
    await new Promise(done => {{
        new MutationObserver(done).observe(document.querySelector("main"), {{childList: true}});
        Object.assign(field, {{value, checked: true}});
        field.dispatchEvent(new Event("input", {{bubbles: true}}));
    }});
    {PAINTED};
    return performance.now() - start;
}}"""
CONTROLS = {
    "threshold_pp": ["5", "10", "0"],
    "unresolved_pct": [str(pct) for pct in range(5, 5 + ROUNDS)],
    "pairs": ["top:10", "adjacent", "within:5", "all"],
    "policy": ["paper", "recommended"],
}


def load_ms(browser: Any, url: str, path: str) -> float:
    """From navigation to a usable page, with nothing in the browser's cache."""
    with watched_page(browser, url) as page:
        page.goto(path)
        return float(page.evaluate(LOAD))


def main(content: bytes) -> None:
    with service() as (server, http), chromium() as browser:
        path = finished(http, content).removeprefix("/v1")
        report = http.get(f"/v1{path}").json()
        size, dataset = len(report["result"]["systems"]), f"/datasets/{report['dataset_id']}"
        print(f"{size} systems; first ever load: {load_ms(browser, server.url, path):.0f} ms")
        print("load:", spread([load_ms(browser, server.url, path) for _ in range(ROUNDS)]))
        with watched_page(browser, server.url) as page:
            page.goto(path)
            for name, values in CONTROLS.items():
                changes = [[name, values[i % len(values)]] for i in range(ROUNDS)]
                print(f"{name}:", spread([page.evaluate(CHANGE, change) for change in changes]))
        for other in ("/", "/reports", dataset, f"{dataset}/leaderboard", f"{dataset}/compare"):
            times = [load_ms(browser, server.url, other) for _ in range(OTHER_ROUNDS)]
            name = other.replace(report["dataset_id"], "{id}")
            print(f"{name}: first {times[0]:.0f} ms, then {min(times[1:]):.0f} ms")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path)
    parser.add_argument("--systems", type=int, default=134)
    given = parser.parse_args()
    main(given.table.read_bytes() if given.table else table(given.systems, 500).encode())
