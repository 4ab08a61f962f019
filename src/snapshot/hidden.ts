// U+FE0F after an emoji, and U+200D between two, are ordinary spelling. Everywhere else they hide data.
const EMOJI_SPELLING =
  '(?<=\\p{Extended_Pictographic})\\uFE0F|(?<=[#*0-9])\\uFE0F(?=\\u20E3)|(?<=\\p{Extended_Pictographic}[\\uFE0F\\p{Emoji_Modifier}]?)\\u200D(?=\\p{Extended_Pictographic})';
const INVISIBLE =
  '[\\p{Cc}\\p{Cf}\\p{Cs}\\p{Co}\\p{Cn}\\p{Zl}\\p{Zp}\\p{Zs}\\p{Default_Ignorable_Code_Point}\\u2800]';

/** One character that a reader cannot see or that moves the cursor. The space, tab and line feed are not among them. */
export const HIDDEN_CHARACTER = new RegExp(`(?![ \\t\\n])(?=${INVISIBLE})(?!${EMOJI_SPELLING})[^]`, 'gu');

export function codePointLabel(character: string): string {
  return `<U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}>`;
}

/** Someone else's text, safe for a terminal, with hidden characters spelled out. */
export function reveal(text: string): string {
  return text.replace(HIDDEN_CHARACTER, codePointLabel);
}

/** The same for a place that holds one line, such as a table cell. */
export function revealLine(text: string): string {
  return reveal(text).replace(/[\t\n]/g, codePointLabel);
}
