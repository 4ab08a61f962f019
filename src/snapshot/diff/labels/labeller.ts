import { itemId } from '../../item.js';
import type { Snapshot } from '../../snapshot.js';
import { ToolDirectory } from '../directory.js';
import type { FieldEdit } from '../model.js';
import { LAUNCH_ID } from '../names.js';
import type { Baseline, Pair } from '../pairs.js';
import { labelFor, type Label } from './label.js';
import { unpinnedLaunch } from './launch.js';
import {
  COMPOUND_NAME,
  CONCEALMENT,
  CREDENTIALS,
  hiddenText,
  isInert,
  matchesOf,
  toolNameIn,
  urlsIn,
  visible,
} from './phrases.js';
import { changedHints, outsideReferences, parametersIn, textOf } from './schema.js';
import { mixesAlphabets } from './skeleton.js';

export interface OtherServers {
  /** The server under review, whose own entries in the directory do not count. */
  server: string;
  directory: ToolDirectory;
}

/** Labels only what an edit brings in: what the baseline already said was read when it was approved. */
export class Labeller {
  readonly #ownNames = new ToolDirectory();
  readonly #approvedUrls = new Set<string>();

  constructor(
    baseline: Baseline | undefined,
    private readonly snapshot: Snapshot,
    private readonly others: OtherServers | undefined,
  ) {
    const old = baseline?.snapshot.items ?? [];
    this.#ownNames.add(
      'this server',
      [...old, ...snapshot.items].map(({ name }) => name),
    );
    const excluded = new Set(baseline?.exclude);
    for (const item of old.filter((one) => !excluded.has(itemId(one)))) {
      for (const url of urlsIn(JSON.stringify(item))) this.#approvedUrls.add(url);
    }
  }

  ofNewItem({ after }: Pair): Label[] {
    if (after === undefined) return [];
    const { name } = after;
    const twin = this.#ownNames.lookAlikeOf(name) ?? this.others?.directory.lookAlikeOf(name);
    return [
      ...labelFor('hidden-text', hiddenText(name)),
      ...labelFor('look-alike', [
        ...(twin === undefined ? [] : [`looks like ${twin}`]),
        ...(mixesAlphabets(name) ? ['mixes alphabets'] : []),
      ]),
    ];
  }

  ofEdit(pair: Pair, edit: FieldEdit): Label[] {
    if (edit.after === undefined) return labelFor('safety-hint', changedHints(edit));
    const [before, after] = [textOf(edit.path, edit.before), textOf(edit.path, edit.after)];
    const hidden = labelFor('hidden-text', beyond(hiddenText(before), hiddenText(after)));
    if (pair.subject.id === LAUNCH_ID) {
      const unpinned = unpinnedLaunch(this.snapshot.launch);
      return [
        ...hidden,
        ...labelFor('unpinned-launch', unpinned === undefined ? [] : [unpinned]),
        ...labelFor('new-url', beyond(urlsIn(before), urlsIn(after))),
      ];
    }
    // An invisible character inside a phrase must not keep it from being found.
    const [old, now] = [visible(before), visible(after)];
    const newMatches = (pattern: RegExp): Iterable<string> =>
      beyond(matchesOf(pattern, old), matchesOf(pattern, now));
    const isChange = pair.type === 'changed';
    const parameters = [...beyond(parametersIn(edit.path, edit.before), parametersIn(edit.path, edit.after))];
    return [
      ...hidden,
      ...labelFor('concealment', newMatches(CONCEALMENT)),
      ...labelFor('look-alike', parameters.filter(mixesAlphabets)),
      ...labelFor('credentials', newMatches(CREDENTIALS)),
      ...labelFor(
        'other-server',
        this.others ? this.#foreignTools(newMatches(COMPOUND_NAME), this.others) : [],
      ),
      ...labelFor('outside-ref', outsideReferences(edit)),
      ...labelFor('safety-hint', isChange ? changedHints(edit) : []),
      ...labelFor(
        'new-url',
        [...urlsIn(now)].filter((url) => !isInert(url) && !this.#approvedUrls.has(url)),
      ),
      ...labelFor('new-parameter', isChange ? parameters : []),
    ];
  }

  *#foreignTools(names: Iterable<string>, { server, directory }: OtherServers): Generator<string> {
    for (const name of names) {
      const tool = toolNameIn(name);
      const owner = directory.ownerOf(tool, server);
      if (owner !== undefined && this.#ownNames.ownerOf(tool, '') === undefined) yield `${tool} of ${owner}`;
    }
  }
}

/** What `after` holds more often than `before`. */
function* beyond(before: Iterable<string>, after: Iterable<string>): Generator<string> {
  const counts = new Map<string, number>();
  for (const text of before) counts.set(text, (counts.get(text) ?? 0) + 1);
  for (const text of after) {
    const left = counts.get(text) ?? 0;
    if (left === 0) yield text;
    else counts.set(text, left - 1);
  }
}
