import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import type { EnvRequest, EnvResult, Variables } from './request.js';

export type { EnvRequest, EnvResult };

function askShell({ env, settings }: EnvRequest): Promise<string[]> {
  const options = { env: { HOME: env.HOME, BERTH_PROBE: '1' }, timeout: settings.timeout, killSignal: 9 };
  return new Promise((resolve) => {
    execFile(env.SHELL ?? '/bin/sh', ['-lc', '/usr/bin/env -0'], options, (error, output) =>
      resolve(error ? [] : output.split('\0')),
    ).stdin?.end();
  });
}

/** Gives each session the environment of the user's own terminal. */
export class Environments {
  constructor(readonly options: { stateDir: string }) {}

  async resolve(request: EnvRequest): Promise<EnvResult> {
    const set: Variables = {};
    const off = request.noEnv || request.env.BERTH_PROBE || request.settings.import === 'listed';
    for (const entry of off ? [] : await askShell(request)) {
      const [, name, value = ''] = /^(?!BERTH_|_=|SHLVL=|PWD=)(\w+)=(.*)$/s.exec(entry) ?? [];
      if (name && !(name in request.env) && ![...request.withheld, ...request.without].includes(name))
        set[name] = value;
    }
    const imported = Object.keys(set);
    const record = { version: 1 as const, id: randomUUID(), imported, passed: imported };
    return { set, unset: request.without, record, notices: [] };
  }

  close(): void {}
}
