import { expect, test } from 'vitest';
import { planStandIn } from '../../src/containers/stand-in-plan.js';
import { parseClientCommand } from '../../src/engine/container-command.js';

const programs = Object.fromEntries(
  ['docker', 'docker-compose'].map((name) => [name, { standIn: `/berth/${name}/${name}`, real: `/bin/${name}` }]),
);
function plan(line: string, env = {}) {
  const [tool, ...args] = line.split(' ');
  return planStandIn({ tool, args, programs, findSession: () => 'k3x9a1b', pid: 7, at: 1000, directory: '/work', env });
}

test.each([
  ['docker run tiny up', 'run'],
  ['docker -l run container exec x run', 'exec'],
  ['docker compose --profile build up', 'up'],
  ['docker compose -p logs up', 'up'],
  ['docker --context=up compose -fup.yml logs', 'logs'],
  ['docker-compose -H unix:///x compose -p run watch', 'watch'],
  ['docker --new x run', undefined],
  ['docker -H', undefined],
])('the subcommand of `%s` is %s', (line, subcommand) => {
  const [tool, ...args] = line.split(' ');
  expect(parseClientCommand(tool, args)?.subcommand).toBe(subcommand);
});

test('labels go right after `run`, and a stand-in’s path becomes the real one wherever it stands', () => {
  const mounts = (docker, compose) => `--mount type=bind,src=${docker},dst=/d -v ${compose}:${compose} tiny`;
  const { args } = plan(`docker -D run ${mounts(programs.docker.standIn, programs['docker-compose'].standIn)}`);
  const labels = '--label=berth.session=k3x9a1b --label=berth.command=run --label=berth.client=7';
  expect(args.join(' ')).toBe(`-D run ${labels} ${mounts('/bin/docker', '/bin/docker-compose')}`);
});

test('a note has what leads to the engine, and an address with a password gets none', () => {
  const { args, note } = plan('docker-compose -f a.yml --dry-run -pshop up', { DOCKER_HOST: 'ssh://me@h', KEY: 'x' });
  expect(args).toEqual(['-f', 'a.yml', '--dry-run', '-pshop', 'up']);
  expect(note).toEqual({
    session: 'k3x9a1b',
    pid: 7,
    at: 1000,
    command: 'compose',
    program: '/bin/docker',
    directory: '/work',
    flags: [],
    composeFlags: [{ name: '-f', value: 'a.yml' }, { name: '--dry-run' }, { name: '-p', value: 'shop' }],
    env: { DOCKER_HOST: 'ssh://me@h' },
  });
  expect(plan('docker run tiny', { DOCKER_HOST: 'ssh://me:hunter2@h' }).note).toBeUndefined();
  expect(plan('docker -H tcp://me:hunter2@h run tiny').note).toBeUndefined();
});
