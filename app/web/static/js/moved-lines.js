// Where the lines of a graded source are after edits that the editor has not seen.

const placesOf = (source) => Map.groupBy(source.split("\n").entries(), ([, text]) => text);

/** From each line's number in `before` to that in `after`. It leaves out a line that is edited, or ambiguous. */
export function movedLines(before, after) {
  const later = placesOf(after);
  const moves = new Map();
  for (const [text, places] of placesOf(before)) {
    if (later.get(text)?.length === places.length) {
      places.forEach(([index], nth) => moves.set(index + 1, later.get(text)[nth][0] + 1));
    }
  }
  return moves;
}
