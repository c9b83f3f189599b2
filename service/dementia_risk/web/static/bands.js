// Shows the band that the service gave: a word and a shape, as well as a colour.

import { h } from "./dom.js";

export const BANDS = { high: "High", raised: "Raised", none: "No band", low: "Low" };

export const bandOf = (result) => result.band ?? "none";

export const badge = (band) => h(`span.band.${band}`, BANDS[band]);

export const bandBadge = (model, result) => model.bands && badge(bandOf(result));
