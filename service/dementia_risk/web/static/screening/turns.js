// Long work in short turns, between which the page can draw and take a click.

const ROWS_A_TURN = 4000;

/** Waits for the page to have had a turn. A timer would do, but a hidden tab runs only one a second. */
export function nextTurn() {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = resolve;
    port2.postMessage(null);
  });
}

/** A stable merge sort, with a turn for the page before each merge. A short list is sorted at once. */
export async function sortInTurns(items, compare) {
  if (items.length <= ROWS_A_TURN) return items.toSorted(compare);
  const middle = items.length >> 1;
  const first = await sortInTurns(items.slice(0, middle), compare);
  const second = await sortInTurns(items.slice(middle), compare);
  await nextTurn();
  // The browser's own sort finds the two sorted runs, and only merges them.
  return first.concat(second).sort(compare);
}
