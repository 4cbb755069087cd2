import type { Answer, Hit, Question } from "./protocol";

/** A question and what has come of it. It is being answered until it has an `answer` or a `failure`. */
export interface Turn {
  readonly id: string;
  readonly asked: Question;
  /** The turn that it follows up. */
  readonly previous?: Turn;
  chunks: Hit[];
  /** The model's unchecked words so far. */
  text: string;
  answer?: Answer;
  failure?: string;
  /** The server process that answered. */
  generation?: number;
}
