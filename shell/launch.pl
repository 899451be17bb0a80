# launch.pl CALL_FILE GROUP MEMORY TASKS PROGRAM [ARG]...
#
# Starts PROGRAM inside a new cgroup and exits as it does. Moving a running process there would stall about 16 ms;
# clone3 does not. It loads no module. It may run under -t, only because that makes perl ignore PERL5OPT.
$SIG{__WARN__} = sub { };
delete $ENV{PERL_SKIP_LOCALE_INIT};
($file, $group, $memory, $tasks, @command) = @ARGV;

sub put { open(F, '>>', $_[0]) && syswrite(F, $_[1]) }
sub get { $_ = ''; open(F, '<', $_[0]) && sysread(F, $_, 4096); $_ }

$child = -1;
$tree = "$group/../../pids.events.local";
if ($group && mkdir $group) {
  put "$group/memory.max", $memory;
  put "$group/memory.swap.max", 0;
  put "$group/memory.oom.group", 1;
  put "$group/pids.max", $tasks;
  $refused = substr get($tree), 4, -1;
  open F, '<', $group;
  # struct clone_args, with CLONE_INTO_CGROUP, SIGCHLD and the group's descriptor.
  $child = syscall 435, $arguments = pack('Q11', 1 << 33, 0, 0, 0, 17, 0, 0, 0, 0, 0, fileno F), 88;
}
if ($child < 0) {
  # A seccomp filter refuses clone3, and so does a tree at its task limit. Neither refuses a move.
  $child = fork;
  put "$group/cgroup.procs", 0 if $group && !$child;
  unlink $file if !defined $child;
}
if (!$child) {
  exec { $command[0] } @command;
  $status = $! == 2 ? 127 : 126;
  print STDERR "berth: $command[0]: $!\n";
  exit $status;
}

sub pass {
  $signal = $_[0] if $_[0] =~ /HUP|INT|TERM/;
  # A terminal sends these to the whole group itself.
  kill $_[0], $child unless $_[0] =~ /INT|QUIT/ && -t STDIN;
}
$SIG{$_} ||= \&pass for qw(HUP INT QUIT TERM USR1 USR2);
# The writer of a pipe must see it close when the command closes it.
-t STDIN or open STDIN, '<', '/dev/null';
waitpid $child, 0;
$status = $? & 127 ? 128 + ($? & 127) : $? >> 8;

# An ordinary success ends here. For anything else finish.sh takes over.
exit 0
  if $group && !$status && !$signal
  && get("$group/pids.events") eq "max 0\n"
  && substr(get($tree), 4, -1) eq $refused
  && get($file) !~ /^cap/m
  && !-s($file =~ s/calls.\d+$/notices/r)
  && put $file, "end 0\n";
exec '/bin/sh', '-c', 'berth_lib=${0%/*} berth_file=$1 berth_leaf=$2 berth_tasks=$3 berth_refused=${4:-0} berth_status=$5 berth_signal=$6
  [ -r "$berth_lib/finish.sh" ] && . "$berth_lib/finish.sh"; rm -f "$1"; exit "$5"',
  $0, $file, $group, $tasks, $refused, $status, $signal;
exit $status;
