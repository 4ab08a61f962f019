import type { Json } from '../json.js';
import type { Uncaptured } from '../snapshot.js';
import type { Label, LabelKind } from './labels/label.js';

/** Keys and indexes from the item down: it starts with `value` or `content`. */
export type Path = (string | number)[];

/** One field's old and new value. An added field has no `before`, and a removed one no `after`. */
export interface FieldEdit {
  path: Path;
  before?: Json;
  after?: Json;
}

export interface Span {
  text: string;
  changed: boolean;
}

/** One line of an edit as people read it. `key` and `spans` are the server's text, not yet revealed. */
export interface Row {
  sign: '+' | '-' | ' ';
  depth: number;
  key?: string;
  /** `text` is one line of a string, as it is. `json` is a whole value as JSON. */
  form: 'text' | 'json';
  spans: Span[];
}

export interface Edit {
  field: string;
  /** Set when `rows` hold only what was put at one end of texts that otherwise differ. */
  affix?: 'appended' | 'prepended';
  rows: Row[];
  labels: Label[];
}

export interface Subject {
  /** An item's id, or `launch`. */
  id: string;
  /** What sets it apart from the plain case, in our own words: `variant 2 of 3`. */
  note?: string;
}

/** Edits that were all made to every one of the subjects. */
export interface Change {
  type: 'added' | 'changed' | 'removed';
  subjects: Subject[];
  /** Labels of the subjects themselves. Those of a field are on its edit. */
  labels: Label[];
  edits: Edit[];
}

export interface Finding {
  kind: LabelKind;
  ids: string[];
}

export interface SnapshotDiff {
  /** False when nothing was approved before, so that everything is new. */
  baseline: boolean;
  /** The launch as one line, changed or not. Null when the application owns it. */
  launch: string | null;
  /** Labelled changes come first. */
  changes: Change[];
  /** Ids of the items that the baseline approves exactly as they are. */
  unchanged: string[];
  uncaptured: Uncaptured[];
  /** Values that each guard fills in from its own machine. */
  slots: { name: string; ids: string[] }[];
  /** Every kind of label that fired, gravest first, and where. */
  findings: Finding[];
  counts: Record<Change['type'] | 'unchanged', number>;
}
