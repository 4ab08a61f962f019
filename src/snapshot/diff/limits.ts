// Past any of these limits a diff gets coarser. It never leaves anything out.

/** Insertions and deletions, in lines or words, that one comparison of two texts looks for. */
export const MAX_TEXT_EDITS = 256;
/** Steps that all the text comparisons of one diff may take together. */
export const MAX_TEXT_WORK = 4_000_000;
/** Fields of one item that are compared one by one. Past it the item is shown whole, before and after. */
export const MAX_EDITS_PER_ITEM = 1000;
/** The same for a whole diff, shared evenly among its items. */
export const MAX_EDITS = 160_000;
/** A field with a longer path is shown as part of its parent, so that a huge key is not repeated. */
export const MAX_PATH_LENGTH = 400;
/** Earlier variants of an item among which a new variant looks for its closest. */
export const MAX_VARIANTS_COMPARED = 4;
/** A value is laid out as an outline down to this depth and up to this many members. The rest is JSON. */
export const MAX_OUTLINE_DEPTH = 16;
export const MAX_OUTLINE_MEMBERS = 500;
/** Rows of one diff. Past it each further value is one row of JSON. */
export const MAX_ROWS = 200_000;
/** A text with more lines is one row, with its line feeds spelled out. */
export const MAX_TEXT_LINES = 20_000;

/** A label quotes this much. The text itself stands whole beside it. */
export const MAX_EVIDENCE_LENGTH = 100;
export const MAX_EVIDENCE_PER_LABEL = 5;
