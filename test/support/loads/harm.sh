#!/bin/bash
# Real work on a machine with little to spare, for the guest only. test/guest/harm.test.ts compares the runs.
#
#   harm.sh prepare        makes each job's input
#   harm.sh bare JOB...    runs the jobs without Berth
#   harm.sh JOB...         runs each as a call, as a session's agent
# shellcheck disable=SC2016
INPUTS=/data/inputs
export PATH=/job/jvm/bin:/job/tsc:$PATH npm_config_cache=.cache npm_config_update_notifier=false
export GIT_{AUTHOR,COMMITTER}_{NAME=dev,EMAIL=dev@example.org,DATE='2026-01-01T00:00Z'}

# This many MiB, in lines of 8 KiB that all differ.
rows() { perl -e 'printf "%08d%s\n", $_ * 7919 % 100003, "x" x 8183 for 1 .. 128 * shift' "$1"; }
parts() { mkdir -p "$1" && rows "$2" | split -l 32 - "$1/"; }

prepare() {
  mkdir -p $INPUTS/{checkout,gc,untar,move,gzip,sort,sqlite,redis,npm,tsc,node_heap,jvm_heap,builds,cores}
  cd $INPUTS/gc && git init -qb empty && git config core.compression 0 && git config core.fsync none
  git config maintenance.auto false && git commit -q --allow-empty -m empty
  git checkout -qb full && parts parts 48 && git add . && git commit -qm full
  tar -cf ../untar/parts.tar parts && cp -r parts /var/tmp/parts && git checkout -q empty && cp -r .git ../checkout
  cd $INPUTS && rows 48 >sort/data.csv && head -c 40M /dev/urandom >gzip/noise
  parts package 20 && echo '{"name":"large","version":"1.0.0"}' >package/package.json
  tar -cf npm/large.tar package && rm -r package && echo '{"name":"app"}' >npm/package.json
  for n in {1..100}; do echo "export const twice$n = <T>(value: T): T[] => [value, value];" >"tsc/$n.ts"; done
  echo '{"compilerOptions":{"outDir":"out","lib":["es2022"],"declaration":true}}' >tsc/tsconfig.json
}

declare -A JOBS=(
  [checkout]='git checkout -q full && git status --short && rm .git/index'
  [gc]='git -c pack.window=0 gc -q && git count-objects && git rev-parse full && rm -r .git'
  [untar]='tar -xf parts.tar'
  [move]='mv /var/tmp/moved .'
  [gzip]='gzip -1 -k -n noise'
  [sort]='sort -r -o data.csv data.csv'
  [sqlite]='sqlite3 app.db "begin; create table t(b); insert into t select zeroblob(65536) from generate_series(1, 900);
    commit; select count(*) from t"'
  [redis]='ask() { redis-cli -s redis.sock "$@"; }
    redis-server --port 0 --unixsocket redis.sock --save "" --rdbcompression no --rdbchecksum no \
      --enable-debug-command yes >/dev/null &
    until ask ping >/dev/null 2>&1; do sleep 0.01; done
    ask debug populate 600 key 100000 && ask bgsave
    until [ -e dump.rdb ] || ! kill -0 $!; do sleep 0.01; done
    ask dbsize && ask shutdown nosave && du -m dump.rdb && rm dump.rdb'
  [npm]='node /job/npm/bin/npm-cli.js install --offline --no-audit --no-fund --silent ./large.tar && rm -r .cache'
  [tsc]='tsc'
  [node_heap]='node -e "const { heap_size_limit: heap } = v8.getHeapStatistics(), kept = [];
    while (kept.length < 0.7 * heap / 2 ** 20) kept.push(new Array(2 ** 17).fill(0.5)); console.log(heap)"'
  [jvm_heap]='java -cp /job/classes Fill'
)

declare -A PROGRAMS=([npm]=/job/npm [tsc]=/job/tsc [node_heap]=/usr/local/bin [jvm_heap]=/job/jvm/lib/server)

shell() { "${BERTH_SHELL:-bash}" -c "$1" 2>&1; }

# Two calls each take a quarter of the memory, and then the lock.
builds() {
  local name mib
  mib=$(awk '/^MemTotal/ { print int($2 / 1024 / 4) }' /proc/meminfo)
  for name in one two; do
    shell "job $mib $name 0.002 & until [ -e $name.full ]; do sleep 0.05; done
      flock lock sh -c ': >$name.go; sleep 0.5; echo built >>log'; wait \$! && rm $name.*" >"out-$name" &
  done
  wait && cat out-*
}

# A server that works hard before it listens keeps its priority, and a known heavy command does not wait for it.
cores() {
  shell 'burn 2.1 && echo tested'
  shell 'burn 1.5 && exec burn serve server' &
  until [ -e server.full ]; do sleep 0.05; done
  shell 'burn 2.1 && echo tested'
  ps -o nice= -p "$(<server.full)"
  : >server.go && wait && rm server.*
}

# No job needs more than 80% of the space that is left.
play() {
  local began
  cp -a "$INPUTS/$1" /data/work && cd /data/work || return
  [[ $1 != move ]] || cp -r /var/tmp/parts /var/tmp/moved
  fallocate -l $(($(stat -f -c '%a * %S' /data) - 125 * 1048576)) /data/filler
  # The time must not depend on what an earlier job has left in the cache, or has yet to write.
  sync && find . "${PROGRAMS[$1]:-.}" -type f -exec cat {} + >/dev/null && sleep 1
  kill -CONT "$(</tmp/spinner)"
  began=${EPOCHREALTIME/./}
  if [[ $1 == builds || $1 == cores ]]; then "$1"; else shell "${JOBS[$1]}"; fi
  echo "status $?"
  echo "took $((${EPOCHREALTIME/./} - began))"
  kill -STOP "$(</tmp/spinner)"
  find . -type f -print0 | sort -z | xargs -0r cksum | cksum
  cd / && rm -rf /data/work /data/filler /var/tmp/moved
}

if [[ $1 == prepare ]]; then
  prepare
  exit
fi
[[ $1 != bare ]] || { LEVEL=bare && shift; }
for name; do
  echo "## $LEVEL.$name"
  (play "$name")
done
echo "## $LEVEL.end"
