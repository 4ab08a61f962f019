// The options that `capture` and `verify` share, and the sample arguments of `capture`.
import type { Command } from 'commander';
import type { CaptureOptions } from '../mcp/capture/capture.js';
import { isObject } from '../snapshot/json.js';
import type { PromptArguments } from '../snapshot/live.js';
import { UsageError } from '../trust/errors.js';
import { repeated } from './repeated.js';

const MAX_SAMPLES = 64;

export interface CapturingOptions {
  sample?: string[];
  secretEnv?: string[];
  verbose?: boolean;
}

export function addCapturingOptions(command: Command): Command {
  return command
    .option(
      '--secret-env <variable>',
      "keep this variable's value out of the snapshot, though it looks harmless (repeatable)",
      repeated,
    )
    .option('--verbose', 'show what the server writes to its standard error');
}

export function captureOptionsOf({ sample = [], secretEnv = [], verbose }: CapturingOptions): CaptureOptions {
  if (sample.length > MAX_SAMPLES) throw new UsageError(`Give at most ${MAX_SAMPLES} samples.`);
  const samples = new Map<string, PromptArguments[]>();
  for (const [name, given] of sample.map(parseSample))
    samples.set(name, [...(samples.get(name) ?? []), given]);
  const secrets = secretEnv.map((variable) => {
    const value = process.env[variable];
    if (!value)
      throw new UsageError('A variable named with --secret-env is not set. Give its name, without $.');
    return value;
  });
  return { samples: Object.fromEntries(samples), secrets, showStderr: verbose };
}

/** `PROMPT:ARGUMENT=VALUE`, or for several arguments `PROMPT={"ARGUMENT":"VALUE",…}`. */
function parseSample(text: string): [string, PromptArguments] {
  const [, prompt, json] = /^([^=]+)=(\{.*)$/s.exec(text) ?? [];
  const given = json && parseOrUndefined(json);
  if (prompt && isObject(given) && Object.values(given).every((value) => typeof value === 'string')) {
    return [prompt, given as PromptArguments];
  }
  const [, name, argument, value = ''] = /^([^=]+):([^:=]+)=(.*)$/s.exec(text) ?? [];
  if (name && argument) return [name, { [argument]: value }];
  throw new UsageError(
    '--sample takes PROMPT:ARGUMENT=VALUE, or PROMPT={"ARGUMENT":"VALUE"} with strings as values.',
  );
}

function parseOrUndefined(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}
