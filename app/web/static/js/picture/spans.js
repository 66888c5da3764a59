// Sets of a tensor's elements, as runs `{ first, end }` of flat indices. grader/picture.py defines a span.

/** Of this program in this tensor, for the accesses that `isWanted`. */
export function runsOf(program, tensor, isWanted = () => true) {
  return program.spans
    .filter(([number, access]) => number === tensor && isWanted(access))
    .flatMap(([, , first, length, stride, runs]) =>
      Array.from({ length: runs }, (_, run) => ({ first: first + run * stride, end: first + run * stride + length })),
    );
}

/** The distance between the rows of the first tile that any of these programs touches in the tensor. */
export function pitchOf(programs, tensor) {
  const isTile = ([number, , , , stride, runs]) => number === tensor && runs >= 4 && stride >= 8;
  return programs.flatMap((program) => program.spans).find(isTile)?.[4];
}

/** In order, and without overlaps. */
export function merged(runs) {
  const result = [];
  for (const { first, end } of runs.toSorted((one, other) => one.first - other.first)) {
    const last = result.at(-1);
    if (last && first <= last.end) {
      last.end = Math.max(last.end, end);
    } else {
      result.push({ first, end });
    }
  }
  return result;
}

export function common(some, others) {
  const [left, right, result] = [merged(some), merged(others), []];
  for (let i = 0, j = 0; i < left.length && j < right.length; left[i].end < right[j].end ? i++ : j++) {
    result.push({ first: Math.max(left[i].first, right[j].first), end: Math.min(left[i].end, right[j].end) });
  }
  return result.filter(({ first, end }) => first < end);
}

export const inside = (runs, size) => common(runs, [{ first: 0, end: size }]);

export const outside = (runs, size) =>
  common(runs, [
    { first: -Infinity, end: 0 },
    { first: size, end: Infinity },
  ]);

export const total = (runs) => runs.reduce((sum, { first, end }) => sum + end - first, 0);
