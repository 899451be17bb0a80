import { spawn } from 'node:child_process';
import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { parseJson } from '../base/text/json.js';
import type { Probes } from '../daemons/probes.js';
import { findProgram } from '../system/host.js';
import { MAX_ANSWER_BYTES } from './limits.js';
import type { Inputs } from './merge/merge.js';
import type { EnvRequest, Variables } from './request.js';

type Ask = (...args: string[]) => Promise<string | undefined>;

interface Tool {
  layer: 'direnv' | 'mise';
  /** Without one of these at or above the directory, the tool is not started. */
  files: string[];
  env: Variables;
  /** These only read the user's earlier decision. */
  isTrusted(ask: Ask): Promise<boolean>;
  exportArgs: string[];
}

const TOOLS: Tool[] = [
  {
    layer: 'mise',
    files: [
      'mise.toml',
      '.mise.toml',
      'mise.local.toml',
      '.mise.local.toml',
      'mise/config.toml',
      '.mise/config.toml',
      '.config/mise.toml',
      '.tool-versions',
    ],
    env: { MISE_AUTO_INSTALL: 'false', MISE_OFFLINE: 'true', MISE_YES: 'false' },
    isTrusted: async (ask) => !/: untrusted$/m.test((await ask('trust', '--show')) ?? ': untrusted'),
    exportArgs: ['env', '--json'],
  },
  {
    layer: 'direnv',
    files: ['.envrc'],
    env: {},
    // From 2.33 the answer is a number, and 0 means allowed.
    isTrusted: async (ask) => /^Found RC allowed (true|0)$/m.test((await ask('status')) ?? ''),
    exportArgs: ['export', 'json'],
  },
];

/** Trust is asked about with these alone, since mise trusts everything when any CI system's variable is set. */
const TRUST_LOCATOR = /^(HOME|PATH|(XDG|MISE|DIRENV)_\w+)$/;

export interface Project {
  values: Inputs['project'];
  notices: string[];
  /** Tools that have a file here which the user has not trusted. */
  untrusted: string[];
}

function appliesTo(directory: string, files: string[]): boolean {
  if (files.some((file) => existsSync(join(directory, file)))) return true;
  return directory !== dirname(directory) && appliesTo(dirname(directory), files);
}

interface Place {
  cwd: string;
  env: Variables;
  probes: Probes;
  signal: AbortSignal;
}

/** The output of a successful run. */
async function runTool(
  program: string,
  args: string[],
  { cwd, env, probes, signal }: Place,
): Promise<string | undefined> {
  const probe = probes.begin();
  const chunks: Buffer[] = [];
  let bytes = 0;
  const succeeded = await new Promise<boolean>((settle) => {
    signal.throwIfAborted();
    const child = probes.start(probe, (marks) =>
      spawn(program, args, { cwd, env: { ...env, ...marks }, stdio: ['ignore', 'pipe', 'ignore'], detached: true }),
    );
    const abandon = (): void => {
      settle(false);
      child.stdout.destroy();
    };
    child.stdout.on('data', (chunk: Buffer) => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > MAX_ANSWER_BYTES) abandon();
    });
    signal.addEventListener('abort', abandon);
    child.on('error', abandon).on('close', (status) => settle(status === 0));
  }).catch(() => false);
  // What a finished .envrc started, such as a database, is what its author wants for the project.
  if (succeeded) probes.remove(probe);
  else probes.stop(probe);
  return succeeded ? Buffer.concat(chunks).toString() : undefined;
}

/** Asks mise and then direnv, on top of `shell`. They keep their own caches, so nothing is kept here. */
export async function askProject(
  request: EnvRequest,
  shell: Variables,
  probes: Probes,
  signal: AbortSignal,
): Promise<Project> {
  const project: Project = { values: new Map(), notices: [], untrusted: [] };
  const { cwd, settings } = request;
  const env = { ...shell };
  for (const { layer, files, isTrusted, exportArgs, env: own } of TOOLS) {
    if (!settings[layer] || !appliesTo(cwd, files)) continue;
    // The launch's PATH comes last, as it may lead into the repository.
    const program = findProgram(layer, shell.PATH ?? '') ?? findProgram(layer, request.env.PATH ?? '');
    if (!program) continue;
    const askIn =
      (variables: Variables): Ask =>
      (...args) =>
        runTool(program, args, { cwd, env: { ...variables, ...own }, probes, signal });
    const locators = Object.fromEntries(Object.entries(env).filter(([name]) => TRUST_LOCATOR.test(name)));
    if (!(await isTrusted(askIn(locators))) && !signal.aborted) {
      project.untrusted.push(layer);
      continue;
    }
    const output = await askIn(env)(...exportArgs);
    const values = output === undefined ? undefined : parseJson(output.trim() || '{}');
    if (!values || typeof values !== 'object') {
      const what = signal.aborted ? 'did not answer in time' : 'failed';
      const advice = `Run \`${layer} ${exportArgs.join(' ')}\` in ${cwd} to see why.`;
      project.notices.push(`${layer} ${what}, so this project's variables are missing. ${advice}`);
      continue;
    }
    for (const [name, value] of Object.entries(values)) {
      if (value === null) delete env[name];
      else if (typeof value !== 'string' || value.includes('\0')) continue;
      else if (value.includes('\uFFFD')) {
        project.notices.push(
          `skipped ${name} from ${layer}: its value is not valid UTF-8. Encode it, for example in base64.`,
        );
        continue;
      } else env[name] = value;
      project.values.set(name, { value, layer });
    }
  }
  return project;
}
