import { rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import * as v from 'valibot';
import { BerthError, errorCode } from '../../system/errors.js';
import { ensureDirectory, readText, rename, replaceFile } from '../../system/files.js';
import { logEvent } from '../log/events.js';
import { parseJson } from '../text/json.js';

const VERSION = 1;

export interface JsonFileOptions {
  /** The folder whose log hears of a corrupt or newer file, or null for none. Default: the file's own. */
  state?: string | null;
  /** What the log calls the file. Default: its name. */
  subject?: string;
  /** What moves when the file is corrupt, and where to. Default: the file, to its name with `.set-aside`. */
  setAside?(): { from: string; to: string };
  /** The spaces to indent by, for a file that people read. */
  indent?: number;
}

/** The files of a newer release that this process has logged. They are read again and again, but logged once. */
const reportedAsNewer = new Set<string>();

/**
 * A versioned file of Berth's own. Every stored record goes through this class, so that there is one policy:
 *
 * - A corrupt file is set aside, whole, and logged.
 * - A newer release's file reads as absent, and is neither replaced nor removed.
 * - When the disk refuses a write, the old content stays, and the caller keeps the new in memory and tries again.
 */
export class JsonFile<Content extends { version: number }> {
  constructor(
    private readonly path: string,
    private readonly schema: v.GenericSchema<unknown, Content>,
    private readonly options: JsonFileOptions = {},
  ) {}

  read(): Content | undefined {
    const found = this.#examine();
    if (typeof found === 'object') return found;
    if (found === 'corrupt') this.#setAside();
    if (found === 'newer') this.#reportNewer();
    return undefined;
  }

  /** Like `read`, for a command that must change nothing. */
  peek(): Content | undefined {
    const found = this.#examine();
    return typeof found === 'object' ? found : undefined;
  }

  /** Without content, the file is removed. False if the disk refused, or the file is a newer release's. */
  write(content: Omit<Content, 'version'> | undefined): boolean {
    return succeeds(() => this.writeOrThrow(content));
  }

  /** Like `write`, for a caller that must not go on without the file. */
  writeOrThrow(content: Omit<Content, 'version'> | undefined): void {
    const before = readText(this.path);
    const text = content && `${JSON.stringify({ version: VERSION, ...content }, null, this.options.indent)}\n`;
    if (text === before) return;
    if (isNewer(parseJson(before))) {
      throw new BerthError(
        'unavailable',
        `${this.path} was written by a newer Berth. Install that release again, or delete the file.`,
      );
    }
    if (text === undefined) {
      rmSync(this.path, { force: true });
      return;
    }
    if (before === undefined) ensureDirectory(dirname(this.path));
    replaceFile(this.path, text);
  }

  #examine(): Content | 'absent' | 'corrupt' | 'newer' {
    const text = readText(this.path);
    if (text === undefined) return 'absent';
    const json = parseJson(text);
    if (isNewer(json)) return 'newer';
    const parsed = v.safeParse(this.schema, json);
    return parsed.success ? parsed.output : 'corrupt';
  }

  #setAside(): void {
    const { from, to } = this.options.setAside?.() ?? { from: this.path, to: `${this.path}.set-aside` };
    const moved = succeeds(() => {
      ensureDirectory(dirname(to));
      rename(from, to);
    });
    if (moved) this.#log('set-aside', to, `is corrupt. It is now in ${to}`);
  }

  #reportNewer(): void {
    if (reportedAsNewer.has(this.path)) return;
    reportedAsNewer.add(this.path);
    this.#log('problem', this.path, 'was written by a newer Berth, so it is left alone. Install that release again');
  }

  #log(event: 'set-aside' | 'problem', path: string, complaint: string): void {
    const { state = dirname(this.path), subject = basename(this.path) } = this.options;
    if (state) logEvent(state, { event, path, message: `${subject} ${complaint}` });
  }
}

function isNewer(json: unknown): boolean {
  return Number((json as { version?: unknown } | null | undefined)?.version) > VERSION;
}

/** False if the file system refused. An error without a code is a fault in Berth, and is thrown on. */
function succeeds(change: () => void): boolean {
  try {
    change();
    return true;
  } catch (error) {
    if (errorCode(error) === undefined) throw error;
    return false;
  }
}
