import type { Answer, Hit, Question, Quote, Step } from "../server/protocol";

/** A question and what has come of it. It is being answered until it has an `answer` or a `failure`. */
export interface Turn {
  readonly id: string;
  readonly asked: Question;
  /** The turn that it follows up. */
  readonly previous?: Turn;
  evidence: Quote[];
  /** A reason to doubt it all. A finished answer has it in its Markdown. */
  caveat?: string;
  chunks: Hit[];
  steps: Step[];
  /** The model's unchecked words so far. */
  text: string;
  answer?: Answer;
  failure?: string;
  /** Whether the server took it up, so that it can be followed up. */
  hasBegun?: boolean;
}
