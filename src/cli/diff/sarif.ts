// SARIF 2.1.0, with the parts that code scanning services require: a rule, a location and a fingerprint.
import { createHash } from 'node:crypto';
import manifest from '../../../package.json' with { type: 'json' };
import { LABEL_KINDS, LABELS, labelsOf, mergeLabels } from '../../snapshot/diff/labels/label.js';
import type { Change } from '../../snapshot/diff/model.js';
import { editName, someOf, subjectName } from '../../snapshot/diff/names.js';
import { revealLine } from '../../snapshot/hidden.js';
import type { DriftReport } from './report.js';

const RULES = [
  {
    id: 'refused',
    title: 'MCP server is not approved',
    advice: 'Have an approver review it: toolvouch diff SERVER.',
  },
  {
    id: 'drift',
    title: 'Metadata differs from the last approval',
    advice: 'Read it whole: toolvouch diff SERVER.',
  },
  ...LABEL_KINDS.map((id) => ({ id, ...LABELS[id] })),
];

export function sarifReport({ server, digest, refusal, diff, file }: DriftReport): object {
  const uri = file.split(/[\\/]/).map(encodeURIComponent).join('/');
  const result = (ruleId: string, level: string, text: string): object => ({
    ruleId,
    level,
    message: { text: plainText(`${server}: ${text}`) },
    locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: 1 } } }],
    partialFingerprints: { 'toolvouch/v1': createHash('sha256').update(`${server}\n${text}`).digest('hex') },
  });
  const results = (diff?.changes ?? []).flatMap((change) => [
    result('drift', refusal ? 'warning' : 'note', describe(change)),
    ...mergeLabels(labelsOf(change)).map(({ kind, evidence }) =>
      result(
        kind,
        LABELS[kind].grave ? 'warning' : 'note',
        `${LABELS[kind].title} in ${someOf(change.subjects.map(subjectName))}: ${evidence.join(', ')}`,
      ),
    ),
  ]);
  const rules = RULES.map(({ id, title, advice }) => ({
    id,
    shortDescription: { text: title },
    fullDescription: { text: advice },
    help: { text: advice },
  }));
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'toolvouch', version: manifest.version, rules } },
        automationDetails: { id: `toolvouch/${server}/` },
        properties: { server, digest },
        results: refusal
          ? [result('refused', 'error', `${refusal.code}. ${refusal.message}`), ...results]
          : results,
      },
    ],
  };
}

function describe({ type, subjects, edits }: Change): string {
  const fields = type === 'changed' ? ` in ${someOf(edits.map(editName))}` : '';
  return `${someOf(subjects.map(subjectName))} ${type}${fields}.`;
}

/** In a SARIF message, square brackets make links (section 3.11.6) and braces make placeholders (3.11.5). */
function plainText(text: string): string {
  return revealLine(text)
    .replace(/[\\[\]]/g, '\\$&')
    .replace(/[{}]/g, '$&$&');
}
