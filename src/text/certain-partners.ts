/** Past this size of table, two runs of lines have too little in common to be compared. */
const MAX_CELLS = 1 << 24;
const FAR = 1 << 30;

export const NO_PARTNER = -1;

/**
 * For each item of `a`, the index in `b` that every shortest diff pairs it with. One diff would not do:
 * when "x x" has become "x", it keeps one of the two and cannot know which.
 */
export function certainPartners(a: Int32Array, b: Int32Array): Int32Array {
  const partners = new Int32Array(a.length).fill(NO_PARTNER);
  const distance = distances(a, b);
  if (!distance) return partners;

  // Every shortest diff runs between the one that removes as early as it can and the one that adds as early as it can.
  const walk = (removesFirst: boolean): Int32Array => {
    const paired = partners.slice();
    for (let i = 0, j = 0; i < a.length && j < b.length;) {
      const left = distance(i, j);
      const [mayRemove, mayAdd] = [distance(i + 1, j) < left, distance(i, j + 1) < left];
      if (a[i] === b[j] && !(removesFirst ? mayRemove : mayAdd)) paired[i++] = j++;
      else if (removesFirst ? mayRemove : !mayAdd) i++;
      else j++;
    }
    return paired;
  };
  const other = walk(false);
  return walk(true).map((partner, index) => (partner === other[index] ? partner : NO_PARTNER));
}

/** The length of the shortest diff from `a[i..]` to `b[j..]`, in a band that widens until it holds all shortest diffs. */
function distances(a: Int32Array, b: Int32Array): ((i: number, j: number) => number) | undefined {
  const growth = b.length - a.length;
  for (let slack = 4; ; slack *= 4) {
    const [low, width] = [Math.min(0, growth) - slack, Math.abs(growth) + 2 * slack + 1];
    if ((a.length + 1) * width > MAX_CELLS) return undefined;
    const table = new Int32Array((a.length + 1) * width).fill(FAR);
    const at = (i: number, j: number): number => {
      const column = j - i - low;
      return i > a.length || column < 0 || column >= width ? FAR : (table[i * width + column] as number);
    };
    for (let i = a.length; i >= 0; i--) {
      for (let j = Math.min(b.length, i + low + width - 1); j >= Math.max(0, i + low); j--) {
        const paired = i < a.length && a[i] === b[j] ? at(i + 1, j + 1) : FAR;
        const done = i === a.length && j === b.length;
        table[i * width + j - i - low] = done ? 0 : Math.min(paired, at(i + 1, j) + 1, at(i, j + 1) + 1);
      }
    }
    // A diff that leaves the band is at least this long.
    if (at(0, 0) < Math.abs(growth) + 2 * (slack + 1)) return at;
  }
}
