// Stands in for the real docker, docker-compose or podman. It picks its engine as they do, and the engine does the rest.
const { existsSync, readFileSync } = require('node:fs');
const { connect } = require('node:net');
const { basename } = require('node:path');

const { HOME, DOCKER_HOST, DOCKER_CONTEXT } = process.env;
const program = basename(process.argv[1]);
const argv = process.argv.slice(2);
const flags = {};
while (program !== 'docker-compose' && argv[0]?.startsWith('-')) {
  const [name, value] = argv.shift().split('=');
  flags[name] = value ?? argv.shift();
}
const config = `${HOME}/.docker/config.json`;
const selected = existsSync(config) && JSON.parse(readFileSync(config, 'utf8')).currentContext;
const context = program === 'podman' ? 'podman' : flags['--context'] || DOCKER_CONTEXT || selected || 'default';
const host = flags['-H'] || (!flags['--context'] && DOCKER_HOST) || `unix://${HOME}/${context}.sock`;

const socket = connect(host.replace('unix://', ''));
const words = program === 'docker-compose' ? ['compose', ...argv] : argv;
socket.write(`${JSON.stringify({ program, words, cwd: process.cwd() })}\n`);
socket.on('error', () => {
  console.error(`Cannot connect to the engine at ${host}`);
  process.exit(1);
});
// Compose stops its project on TERM, and `run` passes the signal to its container.
if (words[0] === 'compose' || words[0] === 'run') process.on('SIGTERM', () => socket.write('TERM\n'));
let answer = '';
socket.on('data', (chunk) => {
  answer += chunk;
});
socket.on('end', () => {
  const { stdout = '', status = 0 } = JSON.parse(answer);
  process.stdout.write(stdout);
  process.exitCode = status;
});
