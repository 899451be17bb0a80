import { readFileSync, statSync } from 'node:fs';
import { errorCode } from '../../system/errors.js';
import { type Config, emptyConfig, parseConfig } from './parse.js';

const MAX_BYTES = 256 * 1024;

/** Notepad and PowerShell save UTF-16, or UTF-8 with a byte-order mark. */
function decode(bytes: Buffer): string {
  if (bytes[0] === 0xfe && bytes[1] === 0xff && bytes.length % 2 === 0) bytes.swap16();
  const text = bytes.toString(bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf16le' : 'utf8');
  return text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
}

/** The config file, read on each use so that an edit needs no restart. */
export class ConfigFile {
  #text: string | undefined;
  #config: Config = emptyConfig();

  constructor(
    readonly path: string,
    private readonly agentNames: readonly string[],
  ) {}

  /** Never throws. While the file is broken, its last readable content stays in force. */
  read(): Config {
    try {
      // Most people have no file, and an exception costs more than the look does.
      const found = statSync(this.path, { throwIfNoEntry: false });
      if (!found) return this.#parse('');
      // Reading a pipe or a device would block.
      if (!found.isFile()) return this.#broken([`${this.path} is not a regular file. Replace it with one.`]);
      if (found.size > MAX_BYTES) return this.#broken([`${this.path} is over 256 KiB. Make it smaller.`]);
      return this.#parse(decode(readFileSync(this.path)));
    } catch (error) {
      const code = errorCode(error);
      if (code === 'ENOENT' || code === 'ENOTDIR') return this.#parse('');
      return this.#broken([`${this.path} can't be read (${code}). Check its permissions.`]);
    }
  }

  #parse(text: string): Config {
    if (text === this.#text) return this.#config;
    const config = parseConfig(text, this.path, this.agentNames);
    if (config.broken) {
      // A typo must not hand an agent the secrets that the file was written to hold back.
      if (this.#text === undefined && /^[^#\n]*import\s*=.*listed/m.test(text)) {
        return { ...config, shared: { env: { import: 'listed' } } };
      }
      return this.#broken(config.problems);
    }
    this.#text = text;
    this.#config = config;
    return config;
  }

  #broken(problems: string[]): Config {
    return { ...this.#config, broken: true, problems };
  }
}
