// The helper by itself: a session's folder that the test makes, and a supervisor whose answers the test chooses.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { machine, tmpdir, type } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { C_FLAGS, sourcesIn } from '../../scripts/build-helper.mjs';
import type { Shim } from '../../src/system/call-helper.js';
import { encodeFields, type Fields } from '../../src/system/helper-fields.js';
import { Box, CHECKOUT, PACKAGE } from '../support/box.js';

export const SHIPPED = join(PACKAGE, `dist/native/${type()}-${machine()}/berth-call`);
let sanitized: string | undefined;

/** The same source under ASan and UBSan. Any finding ends it with a report on standard error. */
export function sanitizedHelper(): string {
  if (sanitized) return sanitized;
  const folder = mkdtempSync(join(tmpdir(), 'sanitized'));
  const flags = [...C_FLAGS, '-g1', '-fsanitize=address,undefined', '-fno-sanitize-recover=all'];
  const sources = [...sourcesIn(join(CHECKOUT, 'native')), join(CHECKOUT, 'test/native/sanitizer-options.c')];
  execFileSync('cc', [...flags, ...sources, '-o', join(folder, 'berth-call')]);
  sanitized = join(folder, 'berth-call');
  return sanitized;
}

export const SESSION = 'abcdefg';
export const answerLine = (answer: Fields | string): string =>
  `${JSON.stringify({ id: 1, result: typeof answer === 'string' ? answer : encodeFields(answer) })}\n`;

export class Rig {
  readonly box = new Box();
  readonly state = this.box.path('state');
  readonly folder = join(this.state, 'sessions', SESSION);
  readonly socket = this.box.path('socket');
  readonly requests = [];

  constructor(readonly helper: string) {
    mkdirSync(join(this.folder, 'calls'), { recursive: true });
    Object.assign(this.box.env, { BERTH_STATE: this.state, BERTH_SESSION: SESSION, HELPER: helper });
    this.settings();
  }

  settings(fields: Fields = {}): void {
    const usual = { memory: 1000, tasks: 10, socket: this.socket, patience: 200 };
    this.box.write(join(this.folder, 'wrapper'), encodeFields({ ...usual, ...fields }));
  }

  /** Installs the helper as a shim, and gives its path. */
  shim({ path, fields }: Shim): string {
    const program = this.box.write(path, readFileSync(this.helper), 0o755);
    this.box.write(`${path}.berth`, encodeFields(fields));
    this.box.write(join(this.box.berthHome, 'address'), encodeFields({ socket: this.socket }));
    return program;
  }

  async serve(respond: (socket: Socket, request) => void = (socket) => socket.write(answerLine({}))): Promise<void> {
    const server = createServer((socket) => {
      createInterface({ input: socket.on('error', () => {}) })
        .on('error', () => {})
        .on('line', (line) => {
          this.requests.push(JSON.parse(line));
          respond(socket, this.requests.at(-1));
        });
    });
    onTestFinished(() => void server.close());
    await once(server.listen(this.socket), 'listening');
  }

  start(script: string, options = {}) {
    return this.box.start([this.helper, 'call', 'bash', '-c', script], options);
  }

  call(script: string, options = {}) {
    return this.start(script, { input: '', ...options }).done;
  }

  records(): string[] {
    return readdirSync(join(this.folder, 'calls')).map((name) => this.box.read(join(this.folder, 'calls', name)));
  }
}
