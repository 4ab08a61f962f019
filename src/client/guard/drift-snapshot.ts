import { setTimeout as sleep } from 'node:timers/promises';
import { assemble, noteUnstable, PLAIN_MACHINE_SLOTS, type Failures } from '../../mcp/capture/assemble.js';
import { argumentSets, sampleIn } from '../../mcp/capture/probes.js';
import { Survey } from '../../mcp/capture/survey.js';
import type { Inquire } from '../../mcp/inquiry.js';
import { CLOCK_TICK_MS } from '../../mcp/limits.js';
import type { Surroundings } from '../../mcp/target.js';
import type { LiveItem } from '../../snapshot/live.js';
import { tokensInJson } from '../../snapshot/secrets.js';
import { slot } from '../../snapshot/slots.js';
import type { Snapshot } from '../../snapshot/snapshot.js';
import type { Upstream } from './upstream.js';
import { signedProbes, type Ruling } from './ruling.js';

/**
 * The snapshot whose approval would end this drift: the approved one, with what changed replaced.
 * The whole server is looked at again, so that guards which met one change at different moments file the same digest.
 */
export async function driftSnapshot(
  upstream: Upstream,
  inquire: Inquire,
  ruling: Ruling,
  surroundings: Surroundings,
): Promise<Omit<Snapshot, 'format'>> {
  const { coverage, excluded } = ruling;
  const failures: Failures = new Map([...excluded].map((id) => [id, 'failed']));
  await upstream.ready();
  const survey = new Survey(inquire, failures);
  const listed = await survey.lists(upstream.handshake?.capabilities);
  // Resources are this user's data, so they are never taken from a guard.
  const seen = [...(upstream.handshake?.items ?? []), ...listed, ...(await survey.documents(listed))].filter(
    ({ kind }) => kind !== 'resource',
  );
  const prompts = listed.filter(({ kind }) => kind === 'prompt');
  for (const { id, arguments: probe } of signedProbes(ruling, prompts)) {
    const prompt = prompts.find((candidate) => candidate.id === id);
    if (prompt) seen.push(...(await new Survey(inquire, new Map()).contents(prompt, [probe])));
  }

  const uncovered = [
    ...ruling.uncovered,
    ...seen.filter((item) => !excluded.has(item.id) && !coverage?.contains(item)),
  ];
  const changed = new Set(uncovered.map(({ id }) => id));
  // Fetching a prompt can have side effects, and nobody has approved these. A survey skips what has failed.
  for (const { id } of prompts) if (changed.has(id) && !coverage?.probeOf(id)) failures.set(id, 'unprobed');
  const contents = await probeTwice(
    survey,
    prompts.filter(({ id }) => changed.has(id)),
    ruling,
    failures,
  );
  const items = [...contents, ...seen, ...ruling.uncovered].filter(({ id }) => changed.has(id));
  // The server may echo a token that the guard was never told of, such as one that an SDK transport got by OAuth.
  const approvedText = JSON.stringify(coverage?.snapshot.items ?? []);
  const known = new Set(tokensInJson(approvedText));
  const holdsToken = (json: string): boolean => tokensInJson(json).some((token) => !known.has(token));
  for (const { id, deliverable } of items) if (holdsToken(deliverable)) failures.set(id, 'secret');
  const followsZone = approvedText.includes(slot('timezone'));
  const fresh = assemble(
    items,
    new Map([...failures].filter(([id]) => !excluded.has(id))),
    {
      ...surroundings,
      secrets: [...surroundings.secrets, ...(upstream.exchange.connection.secrets?.() ?? [])],
    },
    followsZone ? [...PLAIN_MACHINE_SLOTS, 'timezone'] : PLAIN_MACHINE_SLOTS,
  );
  fresh.uncaptured = fresh.uncaptured.filter(({ id }) => !holdsToken(JSON.stringify(id)));
  if (!coverage) return { launch: surroundings.launch, ...fresh };
  return coverage.amended(
    new Set([...changed, ...ruling.missing, ...fresh.uncaptured.map(({ id }) => coverage.liveId(id))]),
    fresh,
  );
}

async function probeTwice(
  survey: Survey,
  prompts: LiveItem[],
  { coverage }: Ruling,
  failures: Failures,
): Promise<LiveItem[]> {
  const probe = async (): Promise<LiveItem[]> => {
    const contents: LiveItem[] = [];
    for (const prompt of prompts) {
      contents.push(
        ...(await survey.contents(prompt, argumentSets(prompt, [sampleIn(coverage?.probeOf(prompt.id))]))),
      );
    }
    return contents;
  };
  const first = await probe();
  if (first.length === 0) return first;
  await sleep(CLOCK_TICK_MS);
  noteUnstable(first, await probe(), failures);
  return first;
}
