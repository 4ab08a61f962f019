import type { Challenge } from '../remote-server.js';

const PARAMETER = /(?:^|[\s,])([\w-]+) ?= ?(?:"([^"]*)"|([^\s,"]+))/g;

/** A parameter of `WWW-Authenticate`. */
export function challengeParameter({ header }: Challenge, name: string): string | undefined {
  const found = [...header.matchAll(PARAMETER)].find(([, key]) => key?.toLowerCase() === name);
  return found?.[2] ?? found?.[3];
}
