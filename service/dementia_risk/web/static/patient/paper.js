// Keeps the printout to one page: it is scaled to the largest size that fits.

const PIXELS_PER_MM = 96 / 25.4;
// Inside the page margins, A4's width and Letter's height, with a little to spare.
const [WIDTH_MM, HEIGHT_MM] = [186, 255];
// Smaller would not be legible, so from there it runs on to a second page.
const ZOOMS = [1.1, 1.05, 1, 0.96, 0.92, 0.88, 0.84, 0.8];

export function fitOnPrint(view) {
  const { media } = document.querySelector("link[media=print]").sheet;
  const { style } = document.body;
  const overflows = () => document.body.getBoundingClientRect().height > HEIGHT_MM * PIXELS_PER_MM;
  addEventListener("beforeprint", () => {
    if (view.hidden) return;
    const top = scrollY;
    media.mediaText = "all";
    for (const zoom of ZOOMS) {
      Object.assign(style, { zoom, width: `${WIDTH_MM / zoom}mm` });
      if (!overflows()) break;
    }
    media.mediaText = "print";
    style.setProperty("--print-zoom", style.zoom);
    style.zoom = style.width = "";
    scrollTo(0, top);
  });
  addEventListener("afterprint", () => style.removeProperty("--print-zoom"));
}
