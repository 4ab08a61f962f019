// Which of an archive's members are its files, given that someone may have unzipped it and zipped it again.
import { buffer } from 'node:stream/consumers';
import { MAX_LITTER_BYTES } from '../limits.js';
import { refusalAt, unsound } from '../record.js';
import { damaged, openArchive, quoted, type Archive, type Member } from './archive.js';
import { FILES } from './format.js';
import { Lines } from './lines.js';

const APPLE_DOUBLE = Buffer.from('00051607', 'hex');
const FINDER_SETTINGS = Buffer.from('\0\0\0\x01Bud1');

export class Contents {
  readonly #members = new Map<string, Member>();
  readonly #reading: Lines[] = [];
  /** The folders that wrap the files, if any. */
  readonly #prefix: string;

  private constructor(private readonly archive: Archive) {
    for (const member of archive.members) {
      const name = member.name.replace(/^(\.\/)+/, '');
      if (this.#members.has(name)) throw unsound(`The archive holds ${quoted(name)} twice.`);
      this.#members.set(name, member);
    }
    const entries = [...this.#members.keys()].find((name) => `/${name}`.endsWith(`/${FILES.entries}`));
    this.#prefix = entries?.slice(0, -FILES.entries.length) ?? '';
  }

  static async open(path: string): Promise<Contents> {
    const archive = await openArchive(path);
    try {
      return new Contents(archive);
    } catch (error) {
      archive.close();
      throw error;
    }
  }

  /** Refuses any other file or folder, except what macOS adds by itself. Returns the names of that. */
  async checkOnly(names: readonly string[]): Promise<string[]> {
    for (const name of names) this.#member(name);
    const expected = new Set(names.map((name) => this.#prefix + name));
    const isOurs = (name: string): boolean => expected.has(name) || this.#prefix.startsWith(`${name}/`);
    const litter = [];
    for (const [name, member] of this.#members) {
      if (expected.has(name)) continue;
      const isFolder = (name === '' || name.endsWith('/')) && member.size === 0;
      if (isFolder && this.#prefix.startsWith(name.replace(/^__MACOSX\//, ''))) continue;
      const [, folder = '', file = ''] = /^(?:__MACOSX\/)?(.*\/)?([^/]*)$/s.exec(name) ?? [];
      const isFinders = (own: string): boolean => own === '.DS_Store' && this.#prefix.startsWith(folder);
      const describes = file.startsWith('._') && (isOurs(folder + file.slice(2)) || isFinders(file.slice(2)));
      const magic = describes ? APPLE_DOUBLE : isFinders(file) ? FINDER_SETTINGS : undefined;
      if (!magic || member.size > MAX_LITTER_BYTES || (await bytesOf(member)).indexOf(magic) !== 0) {
        throw unsound(`${quoted(name)} has been added, and no signature covers it.`);
      }
      litter.push(name);
    }
    return litter;
  }

  async bytes(name: string, maxBytes: number): Promise<Buffer> {
    const member = this.#member(name);
    if (member.size > maxBytes) throw unsound(`${name} is larger than its limit of ${maxBytes} bytes.`);
    return bytesOf(member).catch((error: unknown) => {
      throw refusalAt(`${name} cannot be read.`, error);
    });
  }

  lines(name: string, maxLineBytes: number): Lines {
    const lines = new Lines(name, this.#member(name), maxLineBytes);
    this.#reading.push(lines);
    return lines;
  }

  close(): void {
    for (const lines of this.#reading) lines.close();
    this.archive.close();
  }

  #member(name: string): Member {
    const member = this.#members.get(this.#prefix + name);
    if (!member) throw unsound(`${name} is missing.`);
    return member;
  }
}

async function bytesOf(member: Member): Promise<Buffer> {
  try {
    return await buffer(await member.open());
  } catch (error) {
    throw damaged(error);
  }
}
