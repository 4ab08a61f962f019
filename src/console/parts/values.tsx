import type { ComponentChildren, VNode } from 'preact';
import { DEFAULT_TERMS, type Terms } from '../../snapshot/terms.js';
import { counted, idName, someOf } from '../../snapshot/diff/names.js';
import { hexOf } from '../../snapshot/snapshot.js';
import { relativeTimeText, timeText } from '../../time/text.js';
import { reviewPath, serverPath } from '../paths.js';
import { Text } from './text.js';

export type Tone = 'good' | 'warn' | 'bad' | 'info' | 'plain';

export function Badge({ tone, children }: { tone: Tone; children: ComponentChildren }): VNode {
  return <span class={`badge ${tone}`}>{children}</span>;
}

export function Ago({ time }: { time: string }): VNode {
  return (
    <time dateTime={time} title={timeText(time)}>
      {relativeTimeText(time, Date.now())}
    </time>
  );
}

export function ServerLink({ server }: { server: string }): VNode {
  return (
    <a class="name" href={serverPath(server)}>
      <Text value={server} />
    </a>
  );
}

export function shortDigest(digest: string): string {
  return hexOf(digest, 12);
}

export function DigestLink(subject: { server: string; digest: string }): VNode {
  return (
    <a class="digest" href={reviewPath(subject)}>
      <Text value={shortDigest(subject.digest)} />
    </a>
  );
}

export function Quorum({ approvers, quorum }: { approvers: string[]; quorum: number }): VNode {
  const signed = approvers.length;
  return (
    <span class="quorum">
      <span class="pips" aria-hidden="true">
        {Array.from({ length: Math.min(quorum, 10) }, (_, index) => (
          <i class={index < signed ? 'on' : undefined} />
        ))}
      </span>
      <span class="count">
        {signed} of {quorum}
      </span>
      {signed > 0 && (
        <span class="muted">
          <Text value={approvers.join(', ')} />
        </span>
      )}
    </span>
  );
}

/** Only what differs from the defaults. */
export function TermsLine({ terms }: { terms: Terms }): VNode {
  const { exclude, onDrift, match, refresh, allow } = terms;
  const parts = [
    exclude.length > 0 &&
      `excludes ${exclude.length > 5 ? counted(exclude.length, 'item') : someOf(exclude.map(idName))}`,
    onDrift !== DEFAULT_TERMS.onDrift && `on drift: ${onDrift}`,
    match !== DEFAULT_TERMS.match && `match: ${match}`,
    refresh !== DEFAULT_TERMS.refresh && `refresh: ${refresh}${typeof refresh === 'number' ? 's' : ''}`,
    allow.length > 0 && `allows ${allow.map(idName).join(', ')}`,
  ].filter((part) => typeof part === 'string');
  return parts.length > 0 ? <Text value={parts.join('; ')} /> : <span class="muted">Default</span>;
}

/** One click selects it all. */
export function Command({ line }: { line: string }): VNode {
  return (
    <code class="command">
      {line.split(' ').map((word, index) => [index > 0 && ' ', <Text value={word} />])}
    </code>
  );
}
