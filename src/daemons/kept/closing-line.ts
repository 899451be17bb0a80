import type { Named, Report } from '../../base/protocol/messages/sessions.js';
import { plural } from '../../system/printable.js';

const NAMES_SHOWN = 4;

function listOf(words: readonly string[]): string {
  const distinct = [...new Set(words)];
  return distinct.slice(0, NAMES_SHOWN).join(', ') + (distinct.length > NAMES_SHOWN ? ', …' : '');
}

/** Node 24 names its process after its first thread. */
function names(processes: readonly Named[]): string {
  return listOf(processes.map(({ name }) => (name === 'MainThread' ? 'node' : name)));
}

function withPorts({ name, ports }: { name: string; ports: readonly number[] }): string {
  return ports.length > 0 ? `${name} (${listOf(ports.map((port) => `:${port}`))})` : name;
}

/** A server stands for all of its processes. */
function describeStopped({ stopped, servers }: Report): string {
  const pids = new Set(stopped.map(({ pid }) => pid));
  const ended = servers.filter((server) => server.pids.some((pid) => pids.has(pid)));
  const others = stopped.filter(({ pid }) => !ended.some((server) => server.pids.includes(pid)));
  const kind = ended.length > 0 ? 'other' : 'leftover';
  const rest =
    others.length > 0 && `${plural(others.length, `${kind} process`, `${kind} processes`)} (${names(others)})`;
  return `stopped ${[listOf(ended.map(withPorts)), rest].filter(Boolean).join(' and ')}`;
}

function stayingIn({ staying, containers }: Report): { name: string; reason: string }[] {
  const named = containers?.staying.map((one) => ({ name: `container ${withPorts(one)}`, reason: one.reason }));
  return [...staying.map((one) => ({ name: withPorts(one), reason: one.reason })), ...(named ?? [])];
}

function describeContainers({ containers }: Report): string[] {
  const { stopped = [], silent = [] } = containers ?? {};
  const kind = stopped.length > 1 ? 'containers' : 'container';
  return [
    ...(stopped.length > 0 ? [`stopped ${kind} ${listOf(stopped.map(withPorts))}`] : []),
    ...(silent.length > 0 ? [`still waiting to hear from ${listOf(silent)} about containers`] : []),
  ];
}

function describeStaying(report: Report): string[] {
  const staying = [...new Set(stayingIn(report).map(({ name, reason }) => `${name} ${reason}`))];
  const shown = staying.slice(0, NAMES_SHOWN);
  const more = staying.length - shown.length;
  return more > 0 ? [...shown, `${more} more can be seen in \`berth ps\``] : shown;
}

function nextStep(report: Report): string {
  const { stopped } = report;
  if (stayingIn(report).length > 0) return 'See `berth ps`.';
  return stopped.length > 0 ? 'To keep one next time, start it with `berth keep -- CMD`.' : 'See `berth log`.';
}

/** The one line that ends a session. Nothing if there is nothing to tell. */
export function closingLine(report: Report): string | undefined {
  const { stopped, spared, survived } = report;
  const killed = report.killed.filter(({ pid }) => stopped.some((one) => one.pid === pid));
  const parts = [
    stopped.length > 0 && describeStopped(report),
    killed.length > 0 && `${killed.length} needed KILL (${names(killed)})`,
    survived.length > 0 && `could not stop ${names(survived)}`,
    ...describeContainers(report),
    ...describeStaying(report),
    spared.length > 0 && `spared ${names(spared)}`,
  ].filter(Boolean);
  return parts.length > 0 ? `${parts.join('; ')}. ${nextStep(report)}` : undefined;
}
