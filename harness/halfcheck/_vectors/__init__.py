"""Golden vectors: files of cases for code that halfcheck can't call, and verdicts on such files."""
