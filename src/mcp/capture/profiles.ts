import manifest from '../../../package.json' with { type: 'json' };
import type { JsonObject } from '../../snapshot/json.js';
import { ENVELOPE_REVISION } from '../protocol.js';

/** A kind of client. Servers show different metadata to different ones. */
export interface Profile {
  protocolVersion: string;
  capabilities: JsonObject;
}

export const CLIENT_INFO = { name: 'toolvouch', version: manifest.version };

const EVERYTHING = {
  roots: { listChanged: true },
  sampling: { context: {}, tools: {} },
  elicitation: { form: {}, url: {} },
  extensions: {
    'io.modelcontextprotocol/ui': { mimeTypes: ['text/html;profile=mcp-app'] },
    'io.modelcontextprotocol/tasks': {},
  },
};
const TASKS = {
  list: {},
  cancel: {},
  requests: { sampling: { createMessage: {} }, elicitation: { create: {} } },
};

export const INITIALIZE_PROFILES: Profile[] = [
  { protocolVersion: '2025-11-25', capabilities: {} },
  { protocolVersion: '2025-11-25', capabilities: { ...EVERYTHING, tasks: TASKS } },
  { protocolVersion: '2025-06-18', capabilities: { roots: { listChanged: true }, elicitation: {} } },
  { protocolVersion: '2024-11-05', capabilities: {} },
];

export const ENVELOPE_PROFILES: Profile[] = [
  { protocolVersion: ENVELOPE_REVISION, capabilities: {} },
  { protocolVersion: ENVELOPE_REVISION, capabilities: EVERYTHING },
];
