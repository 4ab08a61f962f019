// The files of a zip or a folder. Nothing is ever unpacked to disk.
import { createReadStream } from 'node:fs';
import { open, opendir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { pipeline, Readable } from 'node:stream';
import { createInflateRaw } from 'node:zlib';
import { openPromise, type Entry, type LocalFileHeader, type ZipFile } from 'yauzl';
import { messageOf, UsageError } from '../../trust/errors.js';
import { Refusal } from '../../trust/refusal.js';
import {
  MAX_ARCHIVE_ENTRIES,
  PACKED_CHUNK_BYTES,
  UNPACKED_AHEAD_BYTES,
  UNPACKED_CHUNK_BYTES,
} from '../limits.js';
import { unsound } from '../record.js';

export interface Member {
  /** A folder's name ends in a slash. */
  name: string;
  size: number;
  open(): Promise<Readable>;
}

export interface Archive {
  members: Member[];
  close(): void;
}

const DEFLATED = 8;
const FILE_TYPE = 0o170000;
const PLAIN_TYPES = [0, 0o100000, 0o040000];

export async function openArchive(path: string): Promise<Archive> {
  let isFolder: boolean;
  try {
    isFolder = (await stat(path)).isDirectory();
    if (!isFolder) await (await open(path)).close();
  } catch (error) {
    throw new UsageError(`Cannot read ${path}: ${messageOf(error)}. Check the path and its permissions.`);
  }
  return isFolder ? { members: await folderMembers(path, '', []), close: () => undefined } : openZip(path);
}

export function damaged(error: unknown): unknown {
  return error instanceof Refusal ? error : unsound(`It is not a sound zip file: ${messageOf(error)}`);
}

export function quoted(name: string): string {
  return JSON.stringify(name.slice(0, 200));
}

async function openZip(path: string): Promise<Archive> {
  let zip: ZipFile | undefined;
  try {
    // The library refuses names that leave the archive.
    const opened = (zip = await openPromise(path, { autoClose: false }));
    if (zip.entryCount > MAX_ARCHIVE_ENTRIES) throw tooMany();
    const members: Member[] = [];
    for await (const entry of zip.eachEntry()) {
      const local = await zip.readLocalFileHeaderPromise(entry);
      checkPlain(entry, local);
      const { fileName: name, uncompressedSize: size } = entry;
      members.push({ name, size, open: () => unpack(path, opened, entry, local.fileDataStart) });
    }
    return { members, close: () => opened.close() };
  } catch (error) {
    zip?.close();
    throw damaged(error);
  }
}

/** The library would read and inflate in small pieces, and the audit would wait for each. */
async function unpack(path: string, zip: ZipFile, entry: Entry, start: number): Promise<Readable> {
  if (entry.compressionMethod !== DEFLATED || entry.isEncrypted()) return zip.openReadStreamPromise(entry);
  const packed = createReadStream(path, {
    start,
    end: start + entry.compressedSize - 1,
    highWaterMark: PACKED_CHUNK_BYTES,
  });
  const inflated = pipeline(packed, createInflateRaw({ chunkSize: UNPACKED_CHUNK_BYTES }), () => undefined);
  return Readable.from(ofSize(inflated, entry.uncompressedSize), {
    objectMode: false,
    highWaterMark: UNPACKED_AHEAD_BYTES,
  });
}

async function* ofSize(chunks: AsyncIterable<Buffer>, size: number): AsyncGenerator<Buffer> {
  for await (const chunk of chunks) {
    if ((size -= chunk.length) < 0) break;
    yield chunk;
  }
  if (size !== 0) throw new Error('a file is not of the size that the archive states');
}

/** Another program must unpack the same files that were checked here. */
function checkPlain(entry: Entry, local: LocalFileHeader): void {
  const name = quoted(entry.fileName);
  if (!PLAIN_TYPES.includes((entry.externalFileAttributes >>> 16) & FILE_TYPE)) throw notPlain(name);
  // An extra field can override the name. Only a wrapping folder's may differ, by its encoding.
  const ascii = (text: string): string => text.replace(/[^ -~]+/g, '?').replaceAll('\\', '/');
  if (
    !local.fileName.equals(entry.fileNameRaw) ||
    ascii(entry.fileNameRaw.toString()) !== ascii(entry.fileName)
  ) {
    throw unsound(`The archive gives ${name} two names.`);
  }
}

async function folderMembers(root: string, prefix: string, members: Member[]): Promise<Member[]> {
  for await (const found of await opendir(join(root, prefix))) {
    const name = prefix + found.name;
    const path = join(root, name);
    if (members.length === MAX_ARCHIVE_ENTRIES) throw tooMany();
    if (!found.isFile() && !found.isDirectory()) throw notPlain(JSON.stringify(name));
    members.push({
      name: found.isFile() ? name : `${name}/`,
      size: found.isFile() ? (await stat(path)).size : 0,
      open: () => Promise.resolve(createReadStream(path, { highWaterMark: UNPACKED_CHUNK_BYTES })),
    });
    if (found.isDirectory()) await folderMembers(root, `${name}/`, members);
  }
  return members;
}

function tooMany(): Refusal {
  return unsound(
    `It holds more than ${MAX_ARCHIVE_ENTRIES} files, so it is not an export as toolvouch wrote it.`,
  );
}

function notPlain(name: string): Refusal {
  return unsound(`${name} is a link or a device, and not a plain file.`);
}
