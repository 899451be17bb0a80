import { rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import * as v from 'valibot';
import { attempt } from '../../system/errors.js';
import { ensureDirectory, readText, rename, replaceFile } from '../../system/files.js';
import { logEvent } from '../log/events.js';

const VERSION = 1;

/**
 * A versioned file of Berth's own. Nothing that is wrong with it stops Berth or loses what it holds. A corrupt file is
 * set aside. A newer release's file is left as it is, and reads as absent. What the disk refuses is the caller's to keep
 * in memory until its next write.
 */
export class JsonFile<Content extends { version: number }> {
  /** `state` is the folder whose log hears of a corrupt file. */
  constructor(
    private readonly path: string,
    private readonly schema: v.GenericSchema<unknown, Content>,
    private readonly state: string = dirname(path),
  ) {}

  read(): Content | undefined {
    const text = readText(this.path);
    if (text === undefined || isNewer(text)) return undefined;
    const parsed = v.safeParse(
      this.schema,
      attempt(() => JSON.parse(text)),
    );
    if (parsed.success) return parsed.output;
    attempt(() => this.#setAside());
    return undefined;
  }

  /** Without content, the file is removed. */
  write(content: Omit<Content, 'version'> | undefined): void {
    const [before, text] = [readText(this.path), content && `${JSON.stringify({ version: VERSION, ...content })}\n`];
    if (text === before || (before !== undefined && isNewer(before))) return;
    attempt(() => {
      if (text === undefined) return rmSync(this.path, { force: true });
      ensureDirectory(dirname(this.path));
      replaceFile(this.path, text);
    });
  }

  #setAside(): void {
    const path = `${this.path}.set-aside`;
    rename(this.path, path);
    logEvent(this.state, {
      event: 'set-aside',
      path,
      message: `${basename(this.path)} is corrupt. It is now in ${path}`,
    });
  }
}

function isNewer(text: string): boolean {
  return attempt(() => JSON.parse(text)?.version) > VERSION;
}
