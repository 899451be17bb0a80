import { expect, onTestFinished, test, vi } from 'vitest';
import { activityOf } from '../../src/view/activity.js';
import { treesOf } from '../../src/view/listing.js';
import { findPortOwners } from '../../src/view/port-owners.js';
import { drawFrame } from '../../src/view/top/frame.js';
import { Model } from '../../src/view/top/model.js';

const NOW = Date.now();
const ago = (seconds: number) => new Date(NOW - seconds * 1000).toISOString();
const usage = { memory: 200 << 20, tasks: 12, cpuMs: 1000 };

function call(startedAgo: number, more = {}) {
  const times = { startedAt: ago(startedAgo), durationMs: startedAgo * 1000 };
  const account = { ...usage, peakMemory: null, peakTasks: null };
  const id = `a000000.${1_000_000 + startedAgo}`;
  return { id, state: 'running', command: 'npm test', ports: [], processes: [], ...times, ...account, ...more };
}

function server(...ports: number[]) {
  const vite = { pid: 9, ppid: 8, name: 'node', script: 'vite.js', knownAs: 'vite', startedAt: ago(900), ports };
  return call(900, { command: 'npm run dev', ports, processes: [{ ...vite, ...usage }] });
}

function session(more = {}) {
  const place = { workspace: '/src/shop', cwd: '/src/shop', branch: null, pane: null };
  const agent = {
    id: 'a000000',
    tree: 'a000000',
    parent: null,
    pid: 7,
    agent: 'claude',
    command: 'claude',
    state: 'running',
  };
  const times = { startedAt: ago(3000), idleMs: 0, agentIdleMs: 2_000_000 };
  const limits = { callMemory: 4 * 2 ** 30, treeMemory: 8 * 2 ** 30 };
  const one = {
    ...agent,
    ...place,
    ...times,
    ...usage,
    limits,
    ports: [],
    calls: [],
    processes: [],
    spared: [],
    ...more,
  };
  return { ...one, ...activityOf(one, NOW) };
}

/** What `top` draws on a terminal of 100 columns and 30 rows. */
function screenOf(sessions, more = {}, width = 99): string {
  const model = new Model('age');
  model.events = Array(4).fill({ time: ago(5), event: 'stopped', workspace: '/src/blog', message: 'stopped sleep' });
  model.update({ sessions, trees: treesOf(sessions), brokers: [], kept: [], alerts: [], ...more }, 0);
  return drawFrame(model, { width, height: 29 }, (_, text) => text).join('\n');
}

const said = (activity: string, secondsAgo: number) => ({ reported: { activity, since: ago(secondsAgo) } });

test.for([
  ['a server alone', { calls: [server(5173)] }, 'idle'],
  ['a call that returned and left something', { calls: [call(99, { state: 'background', durationMs: 5 })] }, 'idle'],
  ['a command beside a server', { calls: [server(5173), call(300)] }, 'working'],
  ['a call that has just returned', { calls: [call(300, { state: 'finished' })] }, 'working'],
  ['an agent that uses its CPU', { calls: [server(5173)], agentIdleMs: 3000 }, 'working'],
  ['an agent that says it thinks', said('working', 120), 'working'],
  ['a command that the user typed after the turn', { ...said('idle', 60), calls: [call(30)] }, 'working'],
  ['a watcher from before the turn ended', { ...said('idle', 60), calls: [call(300)] }, 'idle'],
  ['a prompt', { ...said('waiting', 1500), calls: [server(5173)], agentIdleMs: 0 }, 'waiting'],
  ["a prompt beside a subagent's command", { ...said('waiting', 60), calls: [call(30)] }, 'waiting'],
  ['Ctrl-Z at a prompt', { ...said('waiting', 60), suspended: true }, 'suspended'],
])('tells what a session does from %s', ([, facts, activity]) => {
  expect(session(facts).activity).toBe(activity);
});

test('eight sessions with a dev server each fit, with their states, branches, panes and ports', () => {
  const sessions = [0, 1, 2, 3, 4, 5, 6, 7].map((at) => {
    const [id, port] = [`a00000${at}`, 21_000 + 10 * at];
    const place = { workspace: `/src/shop-${at}`, branch: `feature/a-long-name-${at}`, pane: `dev:${at}.0`, port };
    return session({ id, tree: id, ...place, ...said(at ? 'idle' : 'waiting', 600), calls: [server(port)] });
  });
  const screen = screenOf(sessions);
  expect(screen).toMatch(/^berth: 8 sessions.* Needs you: shop-0 \(dev:0.0\)$/m);
  expect(screen).toMatch(/shop-0: claude +needs you 10m +feature\/a-long\S+ +dev:0.0 .* 21000\+/);
  expect(screen.match(/└ vite \$ npm run dev +running .* 210\d0$/gm)).toHaveLength(8);
  expect(screen.match(/ blog stopped sleep/g)).toHaveLength(4);
});

test('shows held calls, containers, files in RAM, and every port whole', () => {
  const hold = (state: string) => ({ hold: { state, since: ago(4), reason: 'for 2G' } });
  const ports = [3001, 3002, 3003, 3004, 3005, 3006];
  const container = { image: 'postgres:16', engine: 'docker', workspace: '/src/blog', startedAt: ago(60) };
  const screen = screenOf([session({ calls: [call(5, hold('waiting')), call(9, hold('paused')), server(...ports)] })], {
    containers: [
      { ...container, id: 'c1', name: 'db', session: 'a000000', ports: [5432] },
      { ...container, id: 'c2', name: 'old', session: 'ended00', ports: [5433] },
    ],
    filesInMemory: [1, 3].map((size) => ({ path: `/dev/shm/f${size}`, size: size << 20, session: 'ended00' })),
  });
  expect(screen).toMatch(/shop: claude +working .*\n.*npm test \(for 2G\) +waiting .*\n.*npm test \(for 2G\) +paused /);
  expect(screen).not.toMatch(/needs you/i);
  expect(screen).toMatch(/ 3001,3002,3003,3004\n.* 3005,3006\n/);
  expect(screen).toMatch(/└ postgres:16 \(docker\) +container .* 5432\n.* blog: postgres:16 .* 5433\n/);
  expect(screen).toMatch(/\/dev\/shm\/f3 and 1 more file +in RAM +4M/);
});

test('an agent is shown without its flags and its own ports, and any other command with both', () => {
  const agent = session({ agent: 'opencode', command: '/bin/opencode --port 4096', ports: [4096] });
  const other = session({ id: 'b000000', tree: 'b000000', agent: 'generic', command: 'vite --open', ports: [5173] });
  const [, , first, second] = screenOf([agent, other]).split('\n');
  expect(first).toMatch(/shop: opencode +idle/);
  expect(first).not.toContain('4096');
  expect(second).toMatch(/shop: vite --open .* 5173/);
});

test('sessions of one age keep their order, however the clock moves while they are drawn', () => {
  let now = NOW;
  const clock = vi.spyOn(Date, 'now').mockImplementation(() => (now += 5));
  onTestFinished(() => clock.mockRestore());
  const sessions = ['one', 'two', 'three'].map((name) => session({ id: name, tree: name, workspace: `/src/${name}` }));
  expect(screenOf(sessions)).toMatch(/one: .*two: .*three: /s);
});

test('at 80 columns, names, who waits and the remedy of an alert stay whole', () => {
  const place = { workspace: '/src/storefront-checkout-redesign', branch: 'feature/checkout', pane: 'dev:1.0' };
  const waiting = session({ ...place, port: 21_000, ...said('waiting', 60), calls: [server(21_000)] });
  const entry = { name: 'orders-database', workspace: '/src/shop', pid: 5, pids: [5], state: 'kept', session: null };
  const kept = [{ ...entry, ...usage, command: 'postgres', reason: 'on request', startedAt: ago(9), ports: [] }];
  const message = 'node scripts/rebuild-the-search-index.js has used a whole core for 1m since its call returned';
  const alerts = [{ kind: 'spinning', workspace: '/src/shop', message, remedy: 'Run `berth stop a000000.51`.' }];
  const screen = screenOf([waiting], { kept, alerts }, 79);
  expect(screen).toMatch(/^berth: .*Needs you: storefront-checkout-redesign \(dev:1.0\)$/m);
  expect(screen).toMatch(/> storefront-checkout-redesign: claude +needs you/);
  expect(screen).toMatch(/orders-database .* kept/);
  expect(screen.replace(/\s+/g, ' ')).toContain(`Spinning: shop: ${message}. Run \`berth stop a000000.51\`.`);
});

test('a port that a container publishes is in use, though no process listens on it', () => {
  const listing = { sessions: [], trees: [], brokers: [], kept: [], containers: [{ name: 'db', ports: [1] }] };
  expect(findPortOwners(listing, 1)).toMatchObject({ listening: true, owners: [], container: { name: 'db' } });
  expect(findPortOwners(listing, 2)).toEqual({ port: 2, listening: false, owners: [] });
});
