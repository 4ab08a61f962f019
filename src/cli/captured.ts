// What a capture reports.
import type { FiledRequest } from '../client/api/types.js';
import type { Captured } from '../mcp/capture/capture.js';
import { counted } from '../snapshot/diff/names.js';
import { revealLine } from '../snapshot/hidden.js';
import type { ItemKind } from '../snapshot/item.js';
import type { Digest, Launch, Uncaptured } from '../snapshot/snapshot.js';
import { print } from './output.js';

export interface CaptureSummary {
  server: string;
  digest: Digest;
  state: FiledRequest['state'];
  url: string;
  launch: Launch | null;
  counts: Partial<Record<ItemKind, number>>;
  uncaptured: Uncaptured[];
}

const COUNTED: [ItemKind, string][] = [
  ['tool', 'tool'],
  ['prompt', 'prompt'],
  ['resource', 'resource'],
  ['resourceTemplate', 'resource template'],
  ['ui', 'app page'],
  ['skill', 'skill'],
  ['event', 'event'],
];

const ADVICE: Record<Uncaptured['cause'], string> = {
  failed: 'the server did not give it; a prompt may need real values from --sample',
  slow: 'the server took too long to give it',
  unstable: 'it differs each time',
  unrepresentable: 'it holds a value that canonical JSON cannot, or nests too deep',
  unprobed: 'a guard does not fetch an unapproved prompt',
  secret: 'it holds a secret from the launch or the environment',
};

export function summaryOf(
  server: string,
  { digest, snapshot }: Captured,
  state: FiledRequest['state'],
  url: string,
): CaptureSummary {
  const count = (kind: ItemKind): number =>
    new Set(snapshot.items.filter((item) => item.kind === kind).map(({ name }) => name)).size;
  const counts = Object.fromEntries(COUNTED.map(([kind]) => [kind, count(kind)]));
  return { server, digest, state, url, launch: snapshot.launch, counts, uncaptured: snapshot.uncaptured };
}

export function capturedText({ server, counts, uncaptured }: CaptureSummary): string {
  const found = COUNTED.flatMap(([kind, noun]) => (counts[kind] ? counted(counts[kind], noun) : []));
  return [
    `Captured ${server}: ${found.join(', ') || 'no tools or prompts'}.`,
    ...uncaptured.map(({ id, cause }) => `  Excluded ${revealLine(id)}: ${ADVICE[cause]}.`),
  ].join('\n');
}

export function printCaptured(summary: CaptureSummary): void {
  const { server, digest, state } = summary;
  print(capturedText(summary));
  print(`Digest ${digest}\n`);
  if (state === 'approved') print('This digest is already approved.');
  else if (state === 'rejected')
    print(
      `This digest was rejected, so it does not return to the queue. See: toolvouch diff ${server} ${digest}`,
    );
  else
    print(
      `It waits for review:\n  toolvouch diff ${server} ${digest}\n  toolvouch approve ${server} ${digest} --reason "…"`,
    );
}
