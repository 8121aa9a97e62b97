"""Each chapter's weight, and the time from navigation until its first figure answers a key.

Run with `python -m tests.benchmarks.site`.
"""

import subprocess
import tempfile
from pathlib import Path

from tests.browser.harness import BIN, ROOT, chromium, serve, visit, watched_page

# Presses a key on the first slider as soon as there is one, and notes when the answer is painted.
PROBE = """window.answered = new Promise((done) => {
  const poll = () => {
    const knob = document.querySelector("[data-bptt-widget]")?.shadowRoot.querySelector(".knob");
    if (!knob) return requestAnimationFrame(poll);
    const painted = () => requestAnimationFrame(() => setTimeout(() => done(performance.now())));
    new MutationObserver(painted).observe(knob, { attributeFilter: ["aria-valuenow"] });
    const key = +knob.ariaValueNow ? "ArrowLeft" : "ArrowRight";
    knob.dispatchEvent(new KeyboardEvent("keydown", { key }));
  };
  poll();
})"""


def main():
    print("| Chapter | Gzipped | First response |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, serve(folder) as origin, chromium() as browser:
        command = [BIN / "mkdocs", "build", "--site-dir", folder]
        subprocess.run(command, cwd=ROOT, check=True, capture_output=True)
        for chapter in sorted(Path(folder, "lessons").glob("[0-9]*")):
            with watched_page(browser, origin) as page:
                page.add_init_script(PROBE)
                size = visit(page, f"{origin}/lessons/{chapter.name}/")
                took = page.evaluate("answered")
            print(f"| {chapter.name} | {size / 1000:.0f} kB | {took:.0f} ms |", flush=True)


if __name__ == "__main__":
    main()
