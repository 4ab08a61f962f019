import type { CaptureOptions, Captured } from '../mcp/capture/capture.js';
import type { Target } from '../mcp/connection.js';

export type { CommandTarget, Target, UrlTarget } from '../mcp/connection.js';
export type { Item, ItemKind } from '../snapshot/item.js';
export type { Digest, Launch, Snapshot } from '../snapshot/snapshot.js';
export type { Terms } from '../snapshot/terms.js';
export { UsageError } from '../trust/errors.js';
export { Refusal, type RefusalCode } from '../trust/refusal.js';
export type { Transport } from './sdk-connection.js';
export { verify, type ValidApproval, type VerifyOptions } from './status/verify.js';
export { guard, type Guarded, type GuardOptions } from './transport.js';
export type { CaptureOptions, Captured };

/** Records a server's metadata on connections of its own. It calls no tool, and files nothing. */
export async function capture(target: Target, options?: CaptureOptions): Promise<Captured> {
  return (await import('../mcp/capture/capture.js')).capture(target, options);
}
