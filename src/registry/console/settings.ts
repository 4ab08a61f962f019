/** Those who may read the console, strongest first. */
export const VIEWER_ROLES = ['admin', 'approver', 'auditor'] as const;
export type ViewerRole = (typeof VIEWER_ROLES)[number];

export interface ProviderSettings {
  issuer: URL;
  clientId: string;
  /** Absent for a public client, which PKCE alone protects. */
  clientSecret?: string;
  scope: string;
  groupsClaim: string;
  roles: { group: string; role: ViewerRole }[];
}

/** `url` is the registry as browsers reach it. With no provider, people sign in with their tokens. */
export type ConsoleSettings = { url?: URL; provider?: undefined } | { url: URL; provider: ProviderSettings };
