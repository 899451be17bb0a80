import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { CHECKOUT, until } from '../../../support/box.js';
import { Site } from '../site.js';

const COMPANION = join(CHECKOUT, 'test/daemons/brokers/plugin/scripts/companion.mjs');
type Root = 'data' | 'temporary';

/** A machine with the plugin installed. Only a hook, or a call after the plugin's SessionStart, has its data directory. */
export class Machine extends Site {
  readonly data = join(this.home, '.claude/plugins/data/codex-openai-codex');
  readonly temporary = join(this.root, 't');

  constructor() {
    super();
    for (const directory of [this.data, this.temporary]) mkdirSync(directory, { recursive: true });
    this.env.TMPDIR = this.temporary;
  }

  plugin(root: Root, words: string, node = process.execPath) {
    return `${root === 'data' ? `CLAUDE_PLUGIN_DATA=${this.data} ` : ''}'${node}' '${COMPANION}' ${words}`;
  }

  /** Outside any session. */
  async alone(root: Root, words: string) {
    return (await this.run(['sh', '-c', this.plugin(root, words)])).stdout.trim();
  }

  /** Waits until the plugin's records under both roots lead to Berth. */
  async shared() {
    for (const root of ['data', 'temporary'] as const) {
      const file = await this.alone(root, 'where');
      await until(() => this.read(file).includes(this.paths.sockets));
    }
  }

  get relay(): number {
    const record = this.files.find((name) => name.endsWith('.json')) ?? '';
    return JSON.parse(this.read(join(this.paths.state, 'brokers', record))).relay.pid;
  }

  async leftovers() {
    const records = await Promise.all([this.alone('data', 'where'), this.alone('temporary', 'where')]);
    const directories = readdirSync(this.temporary).filter((name) => name.startsWith('cxc-'));
    return [...records.filter(existsSync), ...directories, ...this.files];
  }
}

export const result = async (call: Promise<{ stdout: string }>) => JSON.parse((await call).stdout);
