"""What rests on disk under `.git/gitmem/cache`. All of it can be deleted and rebuilt."""
