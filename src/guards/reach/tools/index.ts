import { psmiscFuser } from './fuser.js';
import { bsdKillall, psmiscKillall } from './killall.js';
import { bsdPkill, procpsPkill } from './pkill.js';
import type { Search, Tools, ToolVersion } from './tool.js';

const VERSIONS: readonly ToolVersion[] = [procpsPkill, bsdPkill, psmiscKillall, bsdKillall, psmiscFuser];

/**
 * What this command would signal. Nothing if it is to run as it is. The tool itself is asked which version it is,
 * because the same flag can mean a search in one and a signal in another.
 */
export function searchFor(tool: string, args: string[], tools: Tools): Search | undefined {
  const isInstalled = ({ recognisedBy }: ToolVersion): boolean => {
    const printed = tools.capture(tool, recognisedBy.args);
    return !!printed && recognisedBy.output.test(printed.stdout + printed.stderr);
  };
  return VERSIONS.find((version) => version.tool === tool && isInstalled(version))?.search(args, tools);
}
