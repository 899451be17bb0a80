// cpu.mjs again, with cgroups. Everything runs under the user's manager, as it does on a desktop.
import { inGuest } from './in-guest.mjs';

/** One file keeps the guest's one core busy, and emulating all eight would take hours. */
const FILES = ['guards/turns/history'];
/** What vitest needs to run it. */
const CHECKOUT = ['package.json', 'vitest.config.mjs', 'src', 'test', 'node_modules'];

export default async function () {
  const measuring = `import("/job/bench/cpu.mjs").then((bench) => bench.measure("cgroup", ${JSON.stringify(FILES)}))`;
  const script = `systemd-run --user --scope -q node -e '${measuring}.then((figures) => console.log(JSON.stringify({ figures })))'`;
  const options = { GUEST_ICOUNT: '1', GUEST_CPUS: '1', GUEST_MEM: '3072', GUEST_TIMEOUT: '7200' };
  const output = inGuest(script, options, CHECKOUT);
  const [json] = /\{"figures".*\}/.exec(output) ?? [];
  if (!json) throw new Error(`The guest gave no figures:\n${output}`);
  return JSON.parse(json).figures;
}
