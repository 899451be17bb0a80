#!/bin/bash
# One user's round with an installed package, under the lab's Node of the given version. .ci/check-nodes runs it isolated.
set -euo pipefail
[[ ${BERTH_TEST_ISOLATED-} ]] || { echo 'This edits the home. Run it through .ci/check-nodes.' && exit 2; }
work=$(mktemp -d)
cd "$work"
export PATH=$BERTH_TEST_PREFIX/bin:$BERTH_LAB/node-$1/bin:$work:/usr/bin:/bin BERTH_HOME=$work/state

# expect PATTERN COMMAND...: the command succeeds, its output matches, and Node warns of nothing.
expect() {
  local output
  output=$("${@:2}" 2>&1) && [[ $output =~ $1 && $output != *'(node:'* ]] && return
  printf 'Expected /%s/ from: %s\nGot: %s\n' "$1" "${*:2}" "$output"
  exit 1
}

cat >claude <<'AGENT'
#!/bin/sh
sleep 600 >/dev/null 2>&1 &
"$BERTH_SHELL" -c 'echo "call=$BERTH_CALL rc=$FROM_RC node=$("$BERTH_NODE" --version)"'
"$BERTH_SHELL" -c 'node -e "held = Buffer.alloc(300 << 20, 1); setTimeout(() => {}, 60000)"'
berth ps --json
AGENT
chmod +x claude
mkdir state
printf '[limits]\ncall_memory = "150M"\n' >state/config.toml
echo 'export FROM_RC=yes' >~/.profile
before=$(find ~ -type f -exec cksum {} + -o -print)

expect 'Berth is set up for claude' berth setup --path
PATH=~/.local/share/berth/bin:$PATH
expect "call=[0-9]+ rc=yes node=v$1\\..*memory limit.*\"agent\":\"claude\"" claude
expect 'stopped.*sleep' berth log
expect 'No problems' berth doctor
expect 'Berth is uninstalled' berth uninstall --yes
rm -f ~/.bash_history
diff <(echo "$before") <(find ~ -type f -exec cksum {} + -o -print)
