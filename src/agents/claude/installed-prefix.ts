// The prefix that `berth setup` installs is a copy of the call helper, with its route beside it. It needs neither Node
// nor the package.
import { existsSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { packagedHelper } from '../../platform/call-helper.js';
import { readText, replaceFile } from '../../platform/files.js';
import { berthPaths, packagePath } from '../../platform/paths.js';
import { type SetupContext, setupContext } from '../../setup/description.js';
import { attempt } from '../../text/errors.js';
import { shellQuote } from '../../text/printable.js';

export function installedPrefix({ directory }: SetupContext): string {
  return join(directory, 'claude', 'berth-prefix');
}

export function installedRoute({ berth }: SetupContext): string {
  return [
    `# Written by berth setup, which will overwrite any change. Build ${readText(packagePath('dist', 'helper-stamp'))}`,
    `berth_command=${shellQuote(berth)} berth_root=${shellQuote(berthPaths('').root)}`,
    readFileSync(packagePath('integrations', 'claude', 'berth-prefix.route'), 'utf8'),
  ].join('\n');
}

/** Brings a prefix that another release installed up to date. One that can't be replaced goes on working as it is. */
export function renewInstalledPrefix(context: SetupContext = setupContext()): void {
  const prefix = installedPrefix(context);
  const helper = existsSync(prefix) && packagedHelper();
  if (!helper) return;
  attempt(() => {
    const route = installedRoute(context);
    if (readText(`${prefix}.route`) === route && statSync(prefix).size === statSync(helper).size) return;
    // The route goes first, because the helper can't do without it.
    replaceFile(`${prefix}.route`, route, 0o644);
    replaceFile(prefix, readFileSync(helper), 0o755);
  });
}
