import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { basename, dirname, join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { onTestFinished } from 'vitest';
import type { Box } from '../support/box.js';

const NEVER = '0001-01-01T00:00:00Z';
const PROJECT = 'com.docker.compose.project';
const TAKES_VALUE = ['--name', '-p', '-v', '-f', '--profile'];

/** Puts mock clients of these names on the box's PATH. */
export function installClients(box: Box, ...names: string[]): void {
  const source = `#!${process.execPath}\n${readFileSync(new URL('client.cjs', import.meta.url))}`;
  for (const name of names) box.write(`../bin/${name}`, source, 0o755);
}

function takeFlags(words: string[]): Record<string, string[]> {
  const flags = {};
  while (words[0]?.startsWith('-')) {
    const [, name, joined] = /^([^=]+)=?(.*)$/.exec(words.shift());
    flags[name] = [...(flags[name] ?? []), TAKES_VALUE.includes(name) ? words.shift() : joined];
  }
  return flags;
}

/** An engine on a socket in the box's home. Its JSON has the shape that Docker 26 and podman 5 print. */
export class MockEngine {
  readonly address: string;
  readonly containers = [];
  /** The words of each command that reached it. */
  readonly heard: string[][] = [];
  readonly imageLabels: Record<string, Record<string, string>> = {};
  clockLeadMs = 0;
  /** While this is set, it leaves commands with this first word unanswered. */
  ignores: string | undefined;

  constructor(box: Box, context = 'default') {
    const path = join(box.home, `${context}.sock`);
    this.address = `unix://${path}`;
    const sockets: Socket[] = [];
    const server = createServer((socket) => {
      sockets.push(socket.on('error', () => {}));
      const lines = createInterface(socket).on('error', () => {});
      lines.once('line', (line) => {
        const request = JSON.parse(line);
        this.heard.push([...request.words]);
        if (this.ignores && request.words[0] === this.ignores) return;
        const answer = this.#serve(request, (onTerm) => lines.once('line', () => socket.end(JSON.stringify(onTerm()))));
        if (answer) socket.end(JSON.stringify(answer));
      });
    }).listen(path);
    onTestFinished(() => {
      server.close();
      for (const socket of sockets) socket.destroy();
    });
  }

  get running(): string[] {
    return this.#running()
      .map(({ Name }) => Name.slice(1))
      .sort();
  }

  named(name: string) {
    return this.containers.findLast(({ Name, Id }) => Name === `/${name}` || Id === name);
  }

  #running() {
    return this.containers.filter(({ State }) => State.Status === 'running');
  }

  #now(): string {
    return new Date(Date.now() + this.clockLeadMs).toISOString();
  }

  #create(name: string, image: string, labels: object, config: object = {}, ports: string[] = []) {
    const container = {
      Id: randomBytes(32).toString('hex'),
      Name: `/${name}`,
      Image: image,
      Created: this.#now(),
      ExecIDs: null,
      State: { Status: 'running', StartedAt: this.#now(), FinishedAt: NEVER },
      Config: { Image: image, Labels: { ...this.imageLabels[image], ...labels }, AttachStdout: true, ...config },
      NetworkSettings: { Ports: Object.fromEntries(ports.map((port) => [`${port}/tcp`, [{ HostPort: port }]])) },
    };
    this.containers.push(container);
    return container;
  }

  #stop(container): object {
    Object.assign(container.State, { Status: 'exited', FinishedAt: this.#now() });
    return {};
  }

  #run(program: string, verb: string, words: string[]): object | undefined {
    const CreateCommand = [program, verb, ...words];
    const flags = takeFlags(words);
    const [image, ...Cmd] = words;
    const labels = Object.fromEntries((flags['--label'] ?? []).map((label) => label.split('=')));
    const config = program === 'podman' ? { AttachStdout: false, CreateCommand } : { AttachStdout: !flags['-d'] };
    const { Id, State } = this.#create(flags['--name'][0], image, labels, { Cmd, ...config }, flags['-p']);
    if (verb === 'create') State.Status = 'created';
    return flags['-d'] || verb === 'create' ? { stdout: `${Id}\n` } : undefined;
  }

  /** `up` takes the services by name, and `-p` the project's. */
  #compose(words: string[], cwd: string, awaitTerm: (onTerm: () => object) => void): object | undefined {
    const own = takeFlags(words);
    const directory = own['-f'] ? dirname(resolve(cwd, own['-f'][0])) : cwd;
    const project = own['-p']?.[0] ?? basename(directory);
    if (words.shift() !== 'up') return {};
    const flags = takeFlags(words);
    for (const service of words) {
      const old = this.#running().find(({ Name }) => Name === `/${project}-${service}`);
      if (old && !flags['--force-recreate']) continue;
      if (old) this.#stop(old);
      this.#create(`${project}-${service}`, 'tiny', {
        [PROJECT]: project,
        [`${PROJECT}.working_dir`]: directory,
        'com.docker.compose.service': service,
        ...(old && { 'com.docker.compose.replace': old.Id }),
      });
    }
    if (flags['-d']) return {};
    awaitTerm(() => words.map((service) => this.#stop(this.named(`${project}-${service}`)))[0]);
    return undefined;
  }

  /** Nothing while the client stays attached. */
  #serve({ program, words, cwd }, awaitTerm): object | undefined {
    if (words[0] === 'container') words.shift();
    const [verb, ...rest] = words;
    const print = (value: unknown) => ({ stdout: JSON.stringify(value) });
    switch (verb) {
      case 'run':
      case 'create':
        awaitTerm(() => ({ status: this.heard.push(['TERM from a client']) }));
        return this.#run(program, verb, rest);
      case 'compose':
        return this.#compose(rest, cwd, awaitTerm);
      case 'start':
        Object.assign(this.named(rest[0]).State, { Status: 'running', StartedAt: this.#now() });
        return {};
      case 'stop':
        return this.#stop(this.named(rest[0]));
      case 'ps': {
        const [, key, value] = takeFlags(rest)['--filter'][0].split('=');
        const has = ({ Config: { Labels } }) => key in Labels && (value ?? Labels[key]) === Labels[key];
        return {
          stdout: this.#running()
            .filter(has)
            .map(({ Id }) => `${Id}\n`)
            .join(''),
        };
      }
      case 'inspect':
        return print(rest.map((id) => this.named(id)));
      case 'image':
        return print([{ Config: { Labels: this.imageLabels[rest[1]] ?? null } }]);
      case 'info':
        return { stdout: `${this.#now()}\n` };
      default:
        return { stdout: JSON.stringify(words), status: 42 };
    }
  }
}
