// An event as a Slack message. People's text goes only into `plain_text`, which Slack does not format.
import { revealLine } from '../../snapshot/hidden.js';
import type { Event } from './events.js';
import { MAX_SLACK_VALUE_LENGTH } from './limits.js';

const LABELS = {
  digest: 'Digest',
  requester: 'Requester',
  approver: 'Signed by',
  reason: 'Reason',
  ticket: 'Ticket',
  expiresAt: 'Expires',
  newerDigest: 'A newer digest is approved',
};

export function slackMessage(event: Event, url: string | undefined): object {
  const data: Partial<Record<keyof typeof LABELS, string | null>> & object = event.data;
  const facts = (Object.keys(LABELS) as (keyof typeof LABELS)[]).flatMap((field) =>
    data[field] ? [`${LABELS[field]}: ${oneLine(data[field])}`] : [],
  );
  const link = url && { type: 'mrkdwn', text: `<${escape(url)}|Open in the console>`, verbatim: true };
  return {
    // For notifications, and for chats that show no blocks. A server's name cannot end a code span.
    text: headlineOf(event, (server) => `\`${server}\``),
    parse: 'none',
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      ...[headlineOf(event, (server) => server), ...facts].map((line) => ({
        type: 'section',
        text: { type: 'plain_text', text: escape(line), emoji: false },
      })),
      ...(link ? [{ type: 'section', text: link }] : []),
    ],
  };
}

function headlineOf({ type, data }: Event, quote: (server: string) => string): string {
  switch (type) {
    case 'request.created':
      return data.source === 'guard'
        ? `A guard saw unapproved metadata from ${quote(data.server)}. It waits for review.`
        : `A snapshot of ${quote(data.server)} waits for review.`;
    case 'approval.logged':
      return data.approved
        ? `A snapshot of ${quote(data.server)} is approved.`
        : `A snapshot of ${quote(data.server)} has an approval, and needs more.`;
    case 'rejection.logged':
      return `A snapshot of ${quote(data.server)} was rejected.`;
    case 'revocation.logged':
      return `${data.digest ? 'A snapshot' : 'Every approval'} of ${quote(data.server)} was revoked.`;
    case 'policy.logged':
      return `Version ${data.version} of the policy is in force.`;
    case 'approval.expiring':
      return data.newerDigest
        ? `An older approval of ${quote(data.server)} expires soon. Agents that still need it will be refused.`
        : `The approval of ${quote(data.server)} expires soon. An approver can extend it with "toolvouch renew".`;
    case 'policy.expiring':
      return 'The policy expires soon, and every server is refused after that. Publish a new one with "toolvouch policy".';
    case 'webhook.test':
      return 'This is a test from toolvouch.';
  }
}

/** A line break would let a reason pass for further facts. */
function oneLine(value: string): string {
  const text = revealLine(value.replace(/[\t\r\n]+/g, ' '));
  if (text.length <= MAX_SLACK_VALUE_LENGTH) return text;
  return `${text.slice(0, MAX_SLACK_VALUE_LENGTH).toWellFormed()}…`;
}

function escape(text: string): string {
  return text.replaceAll('&', '&amp;').replaceAll('<', '&lt;').replaceAll('>', '&gt;');
}
