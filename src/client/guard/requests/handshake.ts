import { readHandshake } from '../../../mcp/answers.js';
import { ENVELOPE_REVISION, INITIALIZE_REVISIONS, isRevision, META } from '../../../mcp/protocol.js';
import { isObject, type Json, type JsonObject } from '../../../snapshot/json.js';
import { valueOf, type LiveItem } from '../../../snapshot/live.js';
import { Refusal } from '../../../trust/refusal.js';
import { ANNOUNCED } from '../announcer.js';
import type { Call } from '../calls.js';
import { withholds, type Ruling } from '../ruling.js';
import { rebuilt, type Context, type Handler } from './context.js';

/** The handshake's fields by the kind of item that fills them. */
type Introduction = Partial<Record<'capabilities' | 'serverInfo' | 'instructions', Json>>;

export const greet: Handler = async (context, call) => {
  const { gate, upstream, announcer, host } = context;
  const isInitialize = call.method === 'initialize';
  if (isInitialize) upstream.initializeParams = call.params ?? {};
  let result: JsonObject = {};
  let introduction: Introduction = {};
  try {
    await gate.standing(call);
    result = await upstream.greet(call.method, call.params);
    const { items } = readHandshake(result);
    await gate.standing(call);
    // Judged as read here, because another handshake may have replaced this one meanwhile.
    introduction = approvedIntroduction(items, gate.pass(call, context.inspector.assess(items)));
  } catch (error) {
    // An SDK takes a failed `server/discover` for an older server, so there the refusal waits for the first request.
    if (!(error instanceof Refusal) || (isInitialize && !host.staysConnected)) throw error;
    announcer.refusedQuietly(call, error);
  }

  const { instructions, serverInfo = { name: host.server, version: '0.0.0' } } = introduction;
  const capabilities = capabilitiesFor(context, call, introduction.capabilities);
  announcer.introduced(capabilities);
  const common = { capabilities, ...(typeof instructions === 'string' && { instructions }) };
  if (isInitialize) return { protocolVersion: revisionFor(call, result), serverInfo, ...common };
  const supported = Array.isArray(result.supportedVersions)
    ? result.supportedVersions.filter(isRevision)
    : [ENVELOPE_REVISION];
  return rebuilt(context, call, {
    supportedVersions: supported,
    ...common,
    _meta: { [META.serverInfo]: serverInfo },
  });
};

function approvedIntroduction(items: readonly LiveItem[], ruling: Ruling): Introduction {
  return Object.fromEntries(
    items.filter((item) => !withholds(ruling, item)).map((item) => [item.kind, valueOf(item)]),
  );
}

/** The proxy announces a change of ruling as a change of the lists, whether or not the server itself would. */
function capabilitiesFor({ host }: Context, call: Call, approved: Json | undefined): JsonObject {
  if (!isObject(approved)) return Object.fromEntries(ANNOUNCED.map((name) => [name, { listChanged: true }]));
  if (!host.staysConnected || call.envelope) return approved;
  const lists = ANNOUNCED.flatMap((name) =>
    isObject(approved[name]) ? [[name, { ...approved[name], listChanged: true }] as const] : [],
  );
  return { ...approved, ...Object.fromEntries(lists) };
}

function revisionFor({ params }: Call, result: JsonObject): string {
  if (isRevision(result.protocolVersion)) return result.protocolVersion;
  return (
    INITIALIZE_REVISIONS.find((revision) => revision === params?.protocolVersion) ?? INITIALIZE_REVISIONS[0]
  );
}
