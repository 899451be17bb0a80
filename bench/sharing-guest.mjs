// sharing.mjs again, in the guest, where the kernel enforces the ceiling and calls are frozen.
import { inGuest } from './in-guest.mjs';

export default async function (options = {}) {
  const measuring = `import("/job/bench/sharing.mjs").then((bench) => bench.measure("cgroup", ${JSON.stringify(options)}))`;
  const script = `node -e '${measuring}.then((figures) => console.log(JSON.stringify({ figures })))'`;
  const guest = { GUEST_ICOUNT: '1', GUEST_CPUS: '1', GUEST_MEM: '1536', GUEST_TIMEOUT: '7200' };
  const output = inGuest(script, guest);
  console.error(output);
  const [json] = /\{"figures".*\}/.exec(output) ?? [];
  if (!json) throw new Error(`The guest gave no figures:\n${output}`);
  return JSON.parse(json).figures;
}
