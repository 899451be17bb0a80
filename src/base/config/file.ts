import { type BigIntStats, readFileSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { errorCode } from '../../system/errors.js';
import { type Config, emptyConfig, parseConfig } from './parse.js';

const MAX_BYTES = 256 * 1024;
const NANOSECONDS = 1_000_000_000n;
/** The coarsest step of a file system's clock. Two edits within one step can leave the same stamp. */
const CLOCK_STEP_MS = 2000;
/** Longer than the moment for which an editor leaves a file empty or away. */
const REST_MS = 50;
const MOST_RESTS = 10;

/**
 * The one source of config. Call `read` for each use, and keep no copy: it costs one `stat`, and gives the same object
 * for as long as the file is unchanged.
 */
export class ConfigFile {
  #current: Config = emptyConfig();
  /** The text that `#current` was made from. */
  #text: string | undefined;
  #lastValid: Config | undefined;
  /** While the file has this stamp, it need not be read. */
  #trustedStamp: string | undefined;

  constructor(
    readonly path: string,
    private readonly agentNames: readonly string[],
  ) {}

  /** Never throws. While the file is broken, its last valid content stays in force. */
  read(): Config {
    let found: BigIntStats | undefined;
    try {
      found = statIfPresent(this.path);
      if (stampOf(found) === this.#trustedStamp) return this.#current;
      // Reading a pipe or a device would block.
      if (found && !found.isFile()) return this.#refuse(found, 'is not a regular file. Replace it with one.');
      if (found && found.size > MAX_BYTES) return this.#refuse(found, 'is over 256 KiB. Make it smaller.');
      // This is the decoder of the web's Encoding Standard: UTF-8, unless a byte-order mark says UTF-16.
      return this.#accept(found, found ? legacyHookDecode(readFileSync(this.path)).replace(/\r\n?/g, '\n') : '');
    } catch (error) {
      if (errorCode(error) === 'ENOENT') return this.#accept(undefined, '');
      return this.#refuse(found, `can't be read (${errorCode(error)}). Check its permissions.`);
    }
  }

  #accept(found: BigIntStats | undefined, text: string): Config {
    const stamp = stampOf(found);
    if (text !== this.#text || stamp !== this.#current.stamp) this.#current = { ...this.#parse(text), stamp };
    this.#text = text;
    this.#trustedStamp = found && Date.now() - Number(found.ctimeMs) < CLOCK_STEP_MS ? undefined : stamp;
    return this.#current;
  }

  #refuse(found: BigIntStats | undefined, complaint: string): Config {
    this.#text = undefined;
    this.#trustedStamp = undefined;
    return { ...this.#broken([`${this.path} ${complaint}`]), stamp: stampOf(found) };
  }

  #parse(text: string): Config {
    const config = parseConfig(text, this.path, this.agentNames);
    if (config.broken) {
      // A typo must not hand an agent the secrets that the file was written to hold back.
      const asksForListed = !this.#lastValid && /^[^#\n]*import\s*=.*listed/m.test(text.replaceAll('\0', ''));
      return asksForListed ? { ...config, shared: { env: { import: 'listed' } } } : this.#broken(config.problems);
    }
    // A file with a mistake may be in the middle of an edit, so the limit for all sessions does not fall to its default.
    if (config.problems.length > 0) {
      const total_memory = config.shared.limits?.total_memory ?? this.#lastValid?.shared.limits?.total_memory;
      config.shared.limits = { ...config.shared.limits, total_memory };
    }
    this.#lastValid = config;
    return config;
  }

  #broken(problems: string[]): Config {
    return { ...(this.#lastValid ?? emptyConfig()), broken: true, problems };
  }
}

/** The config, once the file has stayed the same for a moment. Nothing if it keeps changing. */
export async function restingConfig(read: () => Config): Promise<Config | undefined> {
  for (let rests = 0; rests < MOST_RESTS; rests++) {
    const { stamp } = read();
    await sleep(REST_MS);
    const config = read();
    if (config.stamp === stamp) return config;
  }
  return undefined;
}

function statIfPresent(path: string): BigIntStats | undefined {
  try {
    // Most people have no file, and an exception costs more than the look does.
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** The call helper makes the same text, to see whether a session's settings are out of date. */
function stampOf(found: BigIntStats | undefined): string {
  if (!found) return 'none';
  const { ino, size, ctimeNs } = found;
  return [BigInt.asUintN(32, ino), size, ctimeNs / NANOSECONDS, ctimeNs % NANOSECONDS].join(' ');
}
