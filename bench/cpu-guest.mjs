// cpu.mjs again, with cgroups. Everything runs under the user's manager, as it does on a desktop.
import { inGuest } from './in-guest.mjs';

export default async function () {
  const options = JSON.stringify({ seconds: 5, buildSeconds: 24, withSuite: false });
  const measuring = `import("/job/bench/cpu.mjs").then((bench) => bench.measure("cgroup", ${options}))`;
  const script = `systemd-run --user --scope -q node -e '${measuring}.then((figures) => console.log(JSON.stringify({ figures })))'`;
  const output = inGuest(script, { GUEST_ICOUNT: '1', GUEST_CPUS: '1', GUEST_MEM: '1536', GUEST_TIMEOUT: '7200' });
  const [json] = /\{"figures".*\}/.exec(output) ?? [];
  if (!json) throw new Error(`The guest gave no figures:\n${output}`);
  return JSON.parse(json).figures;
}
