"""Pointer to paint: from a pointer event's delivery to the end of that frame's painting.

Chromium delivers pointer moves at the start of a frame. The event's own time stamp would add the
wait for that frame, which for scripted moves is nearly a whole one, even on an empty page.

Run with `python -m tests.benchmarks.drag`.
"""

import math
import statistics
import tempfile
from pathlib import Path

from tests.browser.harness import Lab, centre, chromium, figure, python, watched_page

MOVES = 120
# The widget, and which of its sliders is dragged.
CASES = [
    ("GammaWidget()", 0),
    ("GammaWidget(steps=2000)", 0),
    ("ForgetGateWidget()", 0),
    ("ForgetGateWidget(feedback=1)", 1),
    ("ForgetGateWidget(steps=1000, feedback=1)", 0),
    ("TruncationWidget()", 0),
    ("TruncationWidget(steps=1000, window=300)", 0),
    ("TruncationWidget(steps=80, network='lstm')", 1),
    ("UnrollWidget(stage=4, losses='many-to-many')", 0),
    ("ClippingWidget()", 0),
    ("ClippingWidget()", 1),
    ("SensitivityWidget()", 0),
    ("Inspector(trace, labels=range(200), loss_step=100)", 0),
]
SETUP = """
import torch
import bpttwidgets as bw

trace = bw.trace(torch.nn.LSTM(4, 16, 2), torch.randn(200, 8, 4), loss=lambda r: r[0].sum())
"""

# A message posted from an animation frame arrives once that frame has been painted.
PROBE = """() => {
  window.latencies = [];
  addEventListener("pointermove", ({ buttons }) => {
    if (!buttons) return;
    const start = performance.now();
    requestAnimationFrame(() => {
      const { port1, port2 } = new MessageChannel();
      port1.onmessage = () => { latencies.push(performance.now() - start); port1.close(); };
      port2.postMessage(0);
    });
  }, true);
}"""


def measure(shown, index):
    page = shown.page
    if index and shown.get_by_role("slider").count() <= index:
        shown.locator("summary").click()
    x, y = centre(shown.get_by_role("slider").nth(index))
    page.evaluate("window.latencies = []")
    page.mouse.move(x, y)
    page.mouse.down()
    for move in range(1, MOVES + 1):
        page.mouse.move(x + 60 * math.sin(move / 8), y + 10 * math.cos(move / 3))
    page.mouse.up()
    page.wait_for_timeout(100)
    times = page.evaluate("latencies")
    return f"{statistics.median(times):.1f} / {statistics.quantiles(times, n=20)[-1]:.1f}"


def main():
    exec(SETUP, names := {})
    print("| Widget | Slider | Saved file | JupyterLab | JupyterLab, cell running |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, Lab(folder) as lab, chromium() as browser:
        for code, index in CASES:
            widget, saved = eval(f"bw.{code}", names), Path(folder, "figure.html")
            widget.save_html(saved)
            with watched_page(browser) as page:
                page.goto(saved.as_uri())
                page.evaluate(PROBE)
                row = [measure(figure(page, widget.kind), index)]
                slider = figure(page, widget.kind).get_by_role("slider").nth(index)
                name = slider.get_attribute("aria-label").split(".")[0]
            with watched_page(browser, lab.origin) as page:
                lab.open_cells(page, f"{SETUP}bw.{code}")
                shown = figure(page, widget.kind)
                shown.get_by_role("status").wait_for()
                page.evaluate(PROBE)
                page.wait_for_timeout(2000)
                row.append(measure(shown, index))
                python(page, "pass")
                python(page, "while True: pass", wait=False)
                row.append(measure(shown, index))
                page.evaluate("jupyterapp.serviceManager.sessions.shutdownAll()")
            print(f"| `{code}` | {name} | {' | '.join(row)} |", flush=True)


if __name__ == "__main__":
    main()
