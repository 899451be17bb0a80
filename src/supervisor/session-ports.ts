import { existsSync } from 'node:fs';
import { settingsFor } from '../base/config/parse.js';
import type { EnvChanges } from '../base/protocol/messages/sessions.js';
import { matchesAny } from '../env/names.js';
import { startsBlock } from '../sessions/ports/blocks.js';
import { PortStore } from '../sessions/ports/store.js';
import { chosenPort, isUsersOwn, PORT_VARIABLE, type Variables } from '../sessions/ports/variables.js';
import { firstTime, type Session } from '../sessions/session.js';
import { isWorkTreeTop, workspaceOf } from '../system/paths.js';
import type { Context } from './services/service.js';

/** Gives each session the ports of its work tree. */
export class SessionPorts {
  readonly #store: PortStore;

  constructor(private readonly context: Context) {
    this.#store = new PortStore(context.paths.state);
  }

  /** Puts the port on record for a session whose variables are `env`, and returns those to add. */
  grant(session: Session, env: Variables, without: readonly string[] = []): Omit<EnvChanges, 'unset'> {
    const { kind, workspace } = session.record;
    const first = chosenPort(env) ?? this.#portOf(workspace);
    if (first === undefined) {
      return { set: {}, notices: [`no ten ports are free, so ${PORT_VARIABLE} is not set. Stop some servers.`] };
    }
    const configured = settingsFor(this.context.config(), kind, workspace).ports.names;
    const wanted = [...new Set([PORT_VARIABLE, ...configured])].filter((name) => !matchesAny(without, name));
    const names = wanted.filter((name) => !isUsersOwn(env, name));
    this.context.sessions.store.updateSoon(session, { ports: { first, names } });
    const notices = wanted
      .filter((name) => !names.includes(name) && env[name] !== String(first))
      .map((name) => `${name} is set already, so it keeps its value. Unset it to get this work tree's port, ${first}.`);
    if (env[PORT_VARIABLE] && !chosenPort(env) && !startsBlock(Number(env[PORT_VARIABLE]))) {
      notices.push(`${PORT_VARIABLE} was no port, so it is now ${first}. Unset it, or give a number up to 65535.`);
    }
    return {
      set: Object.fromEntries(names.map((name) => [name, String(first)])),
      // An agent that Berth did not launch asks twice: when it joins, and for its environment.
      notices: notices.filter((notice) => firstTime(session, notice)),
    };
  }

  /** The same for a command that is kept, and so is in no session. They are empty if no ten ports are free. */
  variablesFor(workspace: string, env: Variables): Record<string, string> {
    const first = chosenPort(env) ?? this.#portOf(workspace);
    const names = [PORT_VARIABLE, ...settingsFor(this.context.config(), undefined, workspace).ports.names];
    const unset = first === undefined ? [] : names.filter((name) => !isUsersOwn(env, name));
    return Object.fromEntries(unset.map((name) => [name, String(first)]));
  }

  /** An agent can make a work tree after its launch and move there. Its session then belongs to that one. */
  followAgent(session: Session): void {
    const { agent, ports, workspace: before } = session.record;
    const cwd = this.context.engine.source.workingDirectory(agent.pid);
    if (cwd === undefined || !existsSync(cwd)) return;
    const workspace = workspaceOf(cwd);
    if (workspace === before || !isWorkTreeTop(workspace)) return;
    const first = ports && startsBlock(ports.first) ? this.#portOf(workspace) : undefined;
    this.context.sessions.store.update(session, {
      cwd,
      workspace,
      ...(ports && first && { ports: { ...ports, first } }),
    });
  }

  restore(): void {
    this.#store.save();
  }

  #portOf(workspace: string): number | undefined {
    const running = new Map<string, number>();
    for (const { record } of this.context.sessions.store.all) {
      if (record.ports && startsBlock(record.ports.first)) running.set(record.workspace, record.ports.first);
    }
    return this.#store.portOf(workspace, running);
  }
}
