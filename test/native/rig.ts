// The helper by itself: a session's folder that the test makes, and a supervisor whose answers the test chooses.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { machine, tmpdir, type } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import { C_FLAGS, sourcesIn } from '../../scripts/build-helper.mjs';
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
export const answerLine = (result: string): string => `${JSON.stringify({ id: 1, result })}\n`;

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

  settings(statements = '', group = ''): void {
    const text = `1 - - - helper 1000 10\n\n${group}\nberth_socket=${this.socket} berth_patience=200\n${statements}`;
    this.box.write(join(this.folder, 'wrapper'), text);
  }

  async serve(respond: (socket: Socket, request) => void = (socket) => socket.write(answerLine(''))): Promise<void> {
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
