import { HIDDEN_CHARACTER } from '../../hidden.js';

// Each Latin letter, and the Cyrillic, Greek and other characters that common fonts draw like it.
const DRAWN_LIKE = {
  a: 'аαɑ',
  c: 'сϲ',
  d: 'ԁ',
  e: 'е',
  g: 'ɡ',
  h: 'һ',
  i: 'іιı',
  j: 'ј',
  l: 'I1|ІΙӏ',
  o: '0OоОοΟ',
  p: 'рρ',
  q: 'ԛ',
  s: 'ѕ',
  u: 'υ',
  v: 'ν',
  w: 'ԝ',
  x: 'хχ',
  y: 'уγ',
  A: 'АΑ',
  B: 'ВΒ',
  C: 'С',
  E: 'ЕΕ',
  H: 'НΗ',
  K: 'КΚ',
  M: 'МΜ',
  N: 'Ν',
  P: 'РΡ',
  S: 'Ѕ',
  T: 'ТΤ',
  X: 'ХΧ',
  '-': '‐‒–−',
};
const LATIN = new Map(
  Object.entries(DRAWN_LIKE).flatMap(([latin, others]) =>
    others.split('').map((other) => [other, latin] as const),
  ),
);

/** Equal for names that a reader would take for each other. */
export function skeletonOf(name: string): string {
  const plain = /^[ -~]*$/.test(name)
    ? name
    : name.normalize('NFKD').replace(HIDDEN_CHARACTER, '').replace(/\p{M}/gu, '');
  return plain.replace(/[^a-z_]/g, (character) => LATIN.get(character) ?? character).replaceAll('rn', 'm');
}

/** Whether one word has both Latin letters and Cyrillic or Greek ones. */
export function mixesAlphabets(name: string): boolean {
  return /[a-z][\p{sc=Cyrillic}\p{sc=Greek}]|[\p{sc=Cyrillic}\p{sc=Greek}][a-z]/iu.test(name);
}
