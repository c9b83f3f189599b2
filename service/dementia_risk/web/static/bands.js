// Shows the band that the service gave: a word and a shape, as well as a colour.

import { h } from "./dom.js";

// A withheld band is not a low one, so it ranks above it, as on the CDS card.
export const BANDS = {
  high: { label: "High", rank: 3 },
  raised: { label: "Raised", rank: 2 },
  none: { label: "No band", rank: 1 },
  low: { label: "Low", rank: 0 },
};

export const bandOf = (result) => result.band ?? "none";

export const badge = (band) => h(`span.band.${band}`, BANDS[band].label);

export const bandBadge = (model, result) => model.bands && badge(bandOf(result));

export const higherFirst = (a, b) =>
  BANDS[bandOf(b)].rank - BANDS[bandOf(a)].rank || (b.probability ?? 0) - (a.probability ?? 0);
