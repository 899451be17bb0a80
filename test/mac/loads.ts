// Programs that the tests of the macOS back end watch. They are Perl, which can fork.

/** Fills so many MiB, forks workers that each read all of it and then fill `each` MiB of their own, and waits. */
export const forkedWorkers = (shared: number, workers: number, each = 0) => `
  $| = 1;
  my $held = 'x'; $held x= ${shared} * 2**20;
  pipe my $done, my $doing;
  for (1 .. ${workers}) {
    next if fork;
    my $count = ($held =~ tr/y//);
    my $own = 'z'; $own x= ${each} * 2**20;
    close $doing;
    select undef, undef, undef, 0.05 until -e 'go';
    exit;
  }
  close $doing; <$done>;
  open my $file, '>', 'forked'; syswrite $file, $$;
  1 while wait > 0;
  print "finished\\n";
`;
