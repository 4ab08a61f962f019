/** V8 keeps a much longer string among its large objects, where garbage lingers. */
const CHUNK_CHARACTERS = 48 * 1024;

/** Joins short pieces of text, since a stream's cost is mostly for each write. */
export async function* chunksOf(pieces: AsyncIterable<string> | Iterable<string>): AsyncGenerator<Buffer> {
  let text = '';
  for await (const piece of pieces) {
    text += piece;
    if (text.length < CHUNK_CHARACTERS) continue;
    yield Buffer.from(text);
    text = '';
  }
  if (text !== '') yield Buffer.from(text);
}
