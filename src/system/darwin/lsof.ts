// Sockets, from lsof's output for programs: one field a line, named by its first character.
import { spawnSync } from 'node:child_process';

export function lsof(...args: string[]): string[] | undefined {
  // In the C locale it would escape the accents in a path.
  const options = {
    env: { PATH: '/usr/sbin:/usr/bin:/sbin:/bin', LC_CTYPE: 'UTF-8' },
    timeout: 5000,
    maxBuffer: 2 ** 26,
  };
  // It exits with 1 when it finds nothing.
  const { stdout, status } = spawnSync('lsof', ['-nPw', ...args], { ...options, killSignal: 'SIGKILL' });
  return status === null ? undefined : stdout.toString().split('\n');
}

/** Without root it sees only this user's. */
export function listeningPorts(): { pid: number; port: number }[] {
  let pid = 0;
  return (lsof('-iTCP', '-sTCP:LISTEN', '-Fpn') ?? []).flatMap((line) => {
    if (line.startsWith('p')) pid = Number(line.slice(1));
    const port = /^n.*:(\d+)$/.exec(line)?.[1];
    return port ? [{ pid, port: Number(port) }] : [];
  });
}

/** The ports at either end of this user's established connections. */
export function connectedPorts(): Set<number> | undefined {
  const names = lsof('-iTCP', '-sTCP:ESTABLISHED', '-Fn');
  return names && new Set(names.flatMap((line) => /^n.*:(\d+)->.*:(\d+)$/.exec(line)?.slice(1).map(Number) ?? []));
}

/** The descriptors that bear each address: its listener's, and one for each connection that was accepted. */
export function countSockets(addresses: readonly string[]): Map<string, number> | undefined {
  const lines = addresses.length > 0 ? lsof('-U', '-Fn') : [];
  // Linux's lsof adds the type.
  const names = lines?.map((line) => line.replace(/ type=.*$/, ''));
  return names && new Map(addresses.map((address) => [address, names.filter((name) => name === `n${address}`).length]));
}
