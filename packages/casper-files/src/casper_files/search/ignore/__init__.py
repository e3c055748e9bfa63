"""Which files git, `.ignore` and `.rgignore` leave out of a search.

The walk carries a `rules.Rules` down the tree, and asks it which entries of each directory to keep. It gets each file
of rules through `rulereader`, parsed by `ignorefile`. `repository` reads git's configuration and `index`, for the other
exclude files and for the tracked files, which no rule of git's hides.

The rules are matched here because the library behind ripgrep and rignore differs from git on tracked files, braces
and files that are not UTF-8, and blocks on a pipe.
"""
