/** Typesets the site's maths, which Markdown has wrapped as \(…\) or \[…\]. */

import katex from "katex";
import "katex/dist/katex.min.css";

for (const element of document.querySelectorAll<HTMLElement>(".arithmatex")) {
  const source = element.textContent.trim();
  katex.render(source.slice(2, -2), element, { displayMode: source.startsWith("\\[") });
}
