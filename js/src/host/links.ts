/**
 * Calls `show` when a link `<a href="#scene" title="Name">` is clicked and `host` is the nearest
 * figure of its kind. `show` says whether it knows the scene. Returns a function that stops this.
 */
export function followSceneLinks(host: HTMLElement, show: (name: string) => boolean): () => void {
  const follow = (event: MouseEvent) => {
    const link = (event.target as Element).closest?.<HTMLElement>('a[href$="#scene"]');
    if (!link) return;
    const { top } = link.getBoundingClientRect();
    const distance = (figure: Element) => {
      const box = figure.getBoundingClientRect();
      return box.width ? Math.max(box.top - top, top - box.bottom) : Infinity;
    };
    const kin = document.querySelectorAll(`[data-bptt-widget="${host.dataset.bpttWidget}"]`);
    const nearest = Math.min(...Array.from(kin, distance));
    if (nearest === Infinity || distance(host) > nearest || !show(link.title)) return;
    event.preventDefault();
    event.stopPropagation();
    const still = matchMedia("(prefers-reduced-motion: reduce)").matches;
    host.scrollIntoView({ block: "nearest", behavior: still ? "instant" : "smooth" });
  };
  // Ahead of the host's own handler, which would look for an anchor called "scene".
  document.addEventListener("click", follow, true);
  return () => document.removeEventListener("click", follow, true);
}
