# launch.pl berth-helper GROUP MEMORY TASKS PROGRAM [ARG]...
#
# Starts PROGRAM inside a new cgroup and exits as it does. Moving a running process there would stall about 16 ms;
# clone3 does not. It loads no module, and runs under -t only because that makes perl ignore PERL5OPT.
$SIG{__WARN__} = sub { };
delete $ENV{PERL_SKIP_LOCALE_INIT};
# The first word tells the supervisor that this process is Berth's own.
my (undef, $group, $memory, $tasks, @command) = @ARGV;
$SIG{$_} = 'DEFAULT' for qw(INT QUIT);

sub put { my $file; open($file, '>', "$group/$_[0]") and syswrite($file, $_[1]) }

if ($group ne '' and mkdir $group) {
  put('memory.max', $memory);
  put('memory.swap.max', 0);
  put('memory.oom.group', 1);
  put('pids.max', $tasks);
  my $child = -1;
  if (open my $directory, '<', $group) {
    # struct clone_args, with CLONE_INTO_CGROUP, SIGCHLD and the group's descriptor.
    my $arguments = pack 'Q11', 1 << 33, 0, 0, 0, 17, 0, 0, 0, 0, 0, fileno $directory;
    $child = syscall 435, $arguments, length $arguments;
  }
  if ($child > 0) {
    for my $signal (qw(HUP INT QUIT TERM USR1 USR2)) {
      # A terminal sends INT and QUIT to the whole group itself.
      my $pass = $SIG{$signal} ne 'IGNORE' && !(($signal eq 'INT' || $signal eq 'QUIT') && -t STDIN);
      $SIG{$signal} = $pass ? sub { kill $signal, $child } : 'IGNORE';
    }
    close STDIN;
    waitpid $child, 0;
    exit($? & 127 ? 128 + ($? & 127) : $? >> 8);
  }
  # A seccomp filter refuses clone3, and so does a tree at its task limit. Neither refuses a move.
  put('cgroup.procs', 0) if $child < 0;
}
exec { $command[0] } @command;
my $status = $! == 2 ? 127 : 126;
print STDERR "berth: $command[0]: $!\n";
exit $status;
