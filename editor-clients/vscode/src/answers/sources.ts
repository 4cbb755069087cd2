/** Which quotes and chunks stand above an answer, and in what order. */

import type { Hit, Quote } from "../server/protocol";
import type { Turn } from "./turn";

const OPEN_ROWS = 20; // so that the answer stays in sight

/** `chunk` is the place in the turn's `chunks` of what it shows, or -1 if the answer was not made from it. */
export interface Source {
  place: Hit | Quote;
  chunk: number;
  /** The chunk's reason, if there is one, since only that tells of a pin. */
  why: string;
}

/** The quotes, best first, and the chunks that hold none. Those that were read before any quote, as pins are, lead. */
export function sources({ evidence, chunks }: Turn): Source[] {
  const quoted = evidence.map((place) => ({
    place,
    chunk: chunks.findIndex(({ uri, start, end }) => uri === place.uri && start <= place.line && place.line <= end),
  }));
  const others = chunks.map((place, chunk) => ({ place, chunk }));
  const first = others.findIndex(({ chunk }) => quoted.some((each) => each.chunk === chunk));
  const bare = others.filter(({ chunk }) => !quoted.some((each) => each.chunk === chunk));
  const leads = ({ chunk }: { chunk: number }): boolean => first < 0 || chunk < first;
  const all = [...bare.filter(leads), ...quoted, ...bare.filter((each) => !leads(each))];
  return all.map((each) => ({ ...each, why: (chunks[each.chunk] ?? each.place).why }));
}

/** How many are open at first: the best quote, and what fits after it. */
export function openCount(all: Source[]): number {
  const best = all.findIndex(({ place }) => "line" in place);
  let rows = 0;
  const count = all.findIndex(({ place }, index) => {
    rows += "line" in place ? place.end - place.start + 2 : 1;
    return index > best && rows > OPEN_ROWS;
  });
  return count < 0 ? all.length : count;
}
