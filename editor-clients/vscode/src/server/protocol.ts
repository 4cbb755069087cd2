/** The parts of the server's JSON that this client reads; see docs/protocol.md. Lines are 1-based and inclusive. */

export interface Place {
  uri: string;
  start: number;
  end: number;
}

export interface Hit extends Place {
  path: string;
  name: string;
  why: string;
  text: string;
}

/** A few lines as they stand, of which `line` matters most. */
export interface Quote extends Hit {
  line: number;
}

export interface Evidence {
  quotes: Quote[];
  found: boolean;
  complete: boolean;
  caveat: string;
}

/** Where a name in an answer leads. */
export interface Link {
  name: string;
  path: string;
  uri: string;
  line: number;
}

/** A file or lines of one, to pin or mute. `path` may be a URI. With their `text`, the lines are followed through edits. */
export interface Named {
  path: string;
  start?: number;
  end?: number;
  text?: string;
}

export interface Search {
  hits: Hit[];
  caveat?: string;
  found: boolean;
  complete: boolean;
}

/** One line of a tree, in pre-order. A heading or a note has an empty `uri`. */
export interface Row {
  depth: number;
  label: string;
  detail: string;
  path: string;
  uri: string;
  line: number;
  sure: boolean;
}

/** Callers, callees, a trace or an impact, when asked for with `outline`. */
export interface Outlined {
  outline: Row[];
  complete: boolean;
}

export interface Answer {
  subject?: object | null;
  question: string;
  found: boolean;
  complete: boolean;
  markdown: string;
  source: "model" | "index";
  model: string;
  evidence: Quote[];
  chunks: Hit[];
  nearest: Hit[];
  links: Link[];
  stats: { tokensPerSecond: number };
}

export interface Delta {
  id: string;
  evidence?: Quote[];
  caveat?: string;
  chunks?: Hit[];
  text?: string;
}

export interface Status {
  state: "scanning" | "embedding" | "ready" | "error";
  files: number;
  chunks: number;
  embedded: number;
  model: { name: string; state: "unloaded" | "downloading" | "loading" | "ready" | "error"; device: string };
  message: string;
  paused: boolean;
  skipped: { path: string; reason: string }[];
}

interface Position {
  line: number;
  character: number;
}

/** LSP's own, so 0-based. */
export interface Location {
  uri: string;
  range: { start: Position; end: Position };
}

export interface Question {
  question: string;
  location?: Location;
  /** What "this line" and "here" mean. */
  cursor?: Location;
  force?: boolean;
  mute?: Named[];
  /** A command whose `page` stands in for an answer. The question is then only a title. */
  page?: { command: string; fields: object };
}
