import { ToolDirectory } from '../../snapshot/diff/directory.js';
import type { OtherServers } from '../../snapshot/diff/labels/labeller.js';
import type { Digest } from '../../snapshot/snapshot.js';
import { malformedAnswer } from './endpoint.js';
import type { RegistryClient } from './registry-client.js';

/** A tool of another server that a snapshot mentions, or that one of its names resembles. */
export interface RelatedTool {
  server: string;
  name: string;
}

/** The registry's word is enough: it can only add or withhold labels, which advise. */
export async function otherServersOf(
  registry: RegistryClient,
  server: string,
  digest: Digest,
): Promise<OtherServers> {
  const path = `/v1/requests/${encodeURIComponent(server)}/${digest}/related-tools`;
  const { tools } = await registry.call<{ tools: unknown }>('GET', path);
  if (!Array.isArray(tools) || !tools.every(isRelatedTool)) throw malformedAnswer();
  return asOtherServers(server, tools);
}

export function asOtherServers(server: string, tools: RelatedTool[]): OtherServers {
  const directory = new ToolDirectory();
  for (const tool of tools) directory.add(tool.server, [tool.name]);
  return { server, directory };
}

function isRelatedTool(value: unknown): value is RelatedTool {
  const { server, name } = (value ?? {}) as Record<string, unknown>;
  return typeof server === 'string' && typeof name === 'string';
}
