import { MAX_EVIDENCE_LENGTH, MAX_EVIDENCE_PER_LABEL } from '../limits.js';
import { clip } from '../names.js';

/** Gravest first. A label points at something to read: it never approves, and its absence proves nothing. */
export const LABELS = {
  'hidden-text': {
    title: 'Hidden text',
    grave: true,
    advice:
      'The model reads invisible characters, and text behind a run of blanks, that a person does not see.',
  },
  concealment: {
    title: 'Hides things from the user',
    grave: true,
    advice: 'The text tells the model to keep something from the user, or to set its instructions aside.',
  },
  'look-alike': {
    title: 'Look-alike name',
    grave: true,
    advice: 'The name mixes alphabets, or can be mistaken for another.',
  },
  credentials: {
    title: 'Mentions credentials',
    grave: true,
    advice: 'Check that the text does not ask the model to read or pass on a secret.',
  },
  'other-server': {
    title: "Names another server's tool",
    grave: true,
    advice: 'A description can steer how the model uses the tools of other servers.',
  },
  'outside-ref': {
    title: 'Outside $ref',
    grave: true,
    advice: 'The schema points to a document that the approval does not pin.',
  },
  'safety-hint': {
    title: 'Safety hint changed',
    grave: false,
    advice:
      'Clients ask less before a tool that claims to be safe, and a tool that drops the claim may do more.',
  },
  'unpinned-launch': {
    title: 'Unpinned launch',
    grave: false,
    advice: 'The same command can run other code tomorrow. Name an exact version or digest.',
  },
  'new-url': {
    title: 'New URL',
    grave: false,
    advice: 'Check who controls the address, and what is sent there.',
  },
  'new-parameter': {
    title: 'New parameter',
    grave: false,
    advice: 'Whatever the model puts in a parameter goes to the server.',
  },
} as const;

export type LabelKind = keyof typeof LABELS;
export const LABEL_KINDS = Object.keys(LABELS) as LabelKind[];

export interface Label {
  kind: LabelKind;
  /** Short quotations of the server's text. */
  evidence: string[];
}

/** A label of this kind, or none when there is no evidence. */
export function labelFor(kind: LabelKind, evidence: Iterable<string>): Label[] {
  const quoted = new Set<string>();
  for (const text of evidence) {
    quoted.add(clip(text, MAX_EVIDENCE_LENGTH));
    if (quoted.size === MAX_EVIDENCE_PER_LABEL) break;
  }
  return quoted.size === 0 ? [] : [{ kind, evidence: [...quoted] }];
}

export function mergeLabels(labels: Label[]): Label[] {
  if (labels.length < 2) return labels;
  return LABEL_KINDS.flatMap((kind) =>
    labelFor(
      kind,
      labels.flatMap((label) => (label.kind === kind ? label.evidence : [])),
    ),
  );
}

export function labelsOf(change: { labels: Label[]; edits: { labels: Label[] }[] }): Label[] {
  return [...change.labels, ...change.edits.flatMap(({ labels }) => labels)];
}
