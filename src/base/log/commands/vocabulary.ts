// A word that is in one of these lists says nothing private, whatever the user meant by it.

function setOf(words: string): ReadonlySet<string> {
  return new Set(words.trim().split(/\s+/));
}

/** Programs whose first arguments are subcommands or the names of a project's tasks. */
export const TOOLS: ReadonlySet<string> = setOf(`
  npm pnpm yarn bun deno turbo nx vite vitest next nuxt astro ng webpack playwright cypress prisma biome expo pm2
  git gh glab hg svn jj make just task cargo rustup go dotnet mvn mvnw gradle gradlew bazel swift zig mix flutter dart
  pip pip3 uv poetry pipenv conda ruff flask django-admin jupyter bundle gem rails rake composer
  docker docker-compose podman kubectl helm terraform tofu pulumi aws gcloud az vault systemctl brew apt apt-get adb
  tmux berth claude codex gemini opencode pi`);

const SUBCOMMANDS = setOf(`
  add all api app-server apply assemble audit auth bench branch broker build check checkout ci clean client clippy clone
  commit compile compose config configure coverage cp create daemon db debug delete deploy describe destroy dev diff doc
  docs down e2e ensure exec fetch fix fmt format gc generate get grep i image init install integration issue keep lint
  list lock log login logs ls maintenance mcp merge migrate mod new outdated pack package pip plan pr preview prod ps
  publish pull push rebase release remote remove reset restart restore resume rm run run-script runserver s3 serve
  server set setup show start stash status stop storybook switch sync tag test tests tidy typecheck types uninstall
  unit up update upgrade verify vet view watch web worktree`);

/** Also true of a task such as `test:unit`, which is made of such words. */
export function isSubcommand(word: string): boolean {
  return SUBCOMMANDS.has(word) || (word.length <= 40 && word.split(/[:-]/).every((part) => SUBCOMMANDS.has(part)));
}

/** Programs and shell keywords that are followed by another command. */
export const PREFIXES: ReadonlySet<string> = setOf(`
  if then elif else while until do ! time exec command env sudo doas nohup setsid nice timeout stdbuf xargs
  npx bunx uvx`);

/** Commands that only prepare the shell, and that would crowd the real command out of a record. */
export const PREPARATIONS: ReadonlySet<string> = setOf('export unset set shopt local declare readonly');

/** Programs that need no search of PATH: the shell's own, and those that most commands use. */
export const COMMON_PROGRAMS: ReadonlySet<string> = setOf(`
  : . [ [[ cd echo printf read test true false eval source exit return wait trap kill ulimit umask pwd pushd popd
  for case done fi esac break continue
  sh bash zsh dash fish node python python3 ruby perl java awk cat chmod cp curl cut find grep head jq ls mkdir mv rg rm
  sed sleep sort ssh tail tar tee touch tr uniq wc wget mysql psql redis-cli sqlite3
  tsc tsx jest eslint prettier pytest unittest mypy venv http.server uvicorn`);

export const INTERPRETER = /^(node(js)?|bun|tsx|python[\d.]*|perl|ruby|php|(ba|da|z)?sh)$/;

/** An interpreter's options that say what kind of thing it runs, much as a subcommand would. */
export const INTERPRETER_MODES: ReadonlySet<string> = setOf('-c -e -m');

const SHUTDOWN_WORDS = setOf(`
  bye goodbye quit exit stop shutdown close end halt terminate drain please now graceful broker server
  jsonrpc id method params type op cmd command action true false null`);

/** Whether a broker's shutdown message is made only of words such as `quit`, single digits and JSON's punctuation. */
export function isHarmlessMessage(message: string): boolean {
  if (message.length > 200 || /\d\d/.test(message)) return false;
  const words = message.toLowerCase().split(/[\s{}[\]":,./_-]+/);
  return words.every((word) => /^\d?$/.test(word) || SHUTDOWN_WORDS.has(word));
}
