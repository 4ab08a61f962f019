import type { SlotValues } from './slots.js';

// A folder's name can come from a stranger's repository, so a path may not hold a paragraph.
const PATH = /^(?=.{2,260}$)(?!(?:[^ ]* ){7})[\p{L}\p{N}\p{M} ._\-/\\:~@+(),'&#]+$/u;

const BOUNDS = {
  cwd: new RegExp(`^/$|${PATH.source}`, 'u'),
  home: PATH,
  hostname: /^[\w.-]{1,64}$/,
  timezone: /^[A-Za-z]{1,16}(?:[/_+-][A-Za-z\d]{1,16}){0,6}$/,
};

export type MachineSlot = keyof typeof BOUNDS;

export function isMachineSlot(name: string): name is MachineSlot {
  return Object.hasOwn(BOUNDS, name);
}

/** Each value is read when it is first needed. One that is out of bounds fills nothing. */
export function machineValues(read: Record<MachineSlot, () => string>): SlotValues {
  const known = new Map<string, string | undefined>();
  return {
    get(name) {
      if (!isMachineSlot(name)) return undefined;
      if (!known.has(name)) {
        const value = read[name]();
        known.set(name, BOUNDS[name].test(value) ? value : undefined);
      }
      return known.get(name);
    },
  };
}

/**
 * The ways to read text that holds this machine's values, each of which becomes a variant.
 * `/app` or `ubuntu` may be there by chance, and a working directory that is also home may be either.
 */
export function readings(machine: SlotValues, slots: readonly MachineSlot[]): Map<string, string>[] {
  const values = slots.flatMap((name): [string, string][] => {
    const value = machine.get(name);
    return value === undefined || value === '/' ? [] : [[name, value]];
  });
  const distinctive = values.filter(([name, value]) => name === 'timezone' || !/^\/?[a-z]+$/i.test(value));
  return [new Map(values), new Map(values.toReversed()), new Map(distinctive)];
}
