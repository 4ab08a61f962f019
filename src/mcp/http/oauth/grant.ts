import { readFileSync } from 'node:fs';
import { isObject } from '../../../snapshot/json.js';
import { parseJson } from '../../json-text.js';
import type { Reach } from './reach.js';

export interface OAuthClient {
  client_id: string;
  client_secret?: string;
  token_endpoint_auth_method?: string;
}

/** What one sign-in gave, with all that a refresh needs, so that the server has no say in where a refresh token goes. */
export interface Grant {
  issuer: string;
  tokenEndpoint: string;
  authMethods: string[];
  reach: Reach;
  resource: string;
  client: OAuthClient;
  isPreregistered: boolean;
  callbackPort?: number;
  scope?: string;
  accessToken: string;
  refreshToken?: string;
  /** Shortly before the access token expires. */
  refreshAt?: number;
}

export interface Saved {
  grant?: Grant;
  /** When a sign-in last failed. The processes that were waiting for it do not ask the person again. */
  failedAt?: number;
}

/** A missing or damaged file holds nothing, and the next sign-in replaces it. */
export function readSaved(file: string): Saved {
  try {
    const saved = parseJson(readFileSync(file, 'utf8'));
    return isObject(saved) ? saved : {};
  } catch {
    return {};
  }
}

export function isDue({ refreshToken, refreshAt = Infinity }: Grant): boolean {
  return refreshToken !== undefined && Date.now() >= refreshAt;
}
